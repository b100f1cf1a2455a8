/* With hard float the static chain is passed in r0 and not r12, which moves every argument up
   by one register. */
typedef unsigned u32;
typedef u32 F1(u32 p0);
__attribute__((noinline, noipa)) u32 call1(void *f, u32 x) { u32 r = ((F1 *)f)(x); return r; }
volatile u32 unknown = 0x9e3779b9;
__attribute__((noinline, noipa)) u32 sink1(u32 p0) { u32 h = 7 * 31 + p0; __asm__ volatile("mov r3, sp; mov ip, sp" ::: "r3", "r12"); return h; }
__typeof__(sink1) *volatile to1 = sink1;
__attribute__((noinline, noipa)) u32 f0(u32 p0) {
  u32 v0 = p0;
  unsigned long long w0 = (unknown + 1) * 0x500000003ull;
  u32 h1 = (v0 - (u32)(w0 >> 32 ^ w0)); return __builtin_call_with_static_chain(to1(h1), (void *)v0);
}
int main() { return call1(f0, 0x99c18fa7) != 0xcc0e82f3; }
