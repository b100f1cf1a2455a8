/* No instruction is selected for an indirect call to a function that returns twice. */
typedef unsigned u32;
typedef u32 F1(void);
__attribute__((noinline, noipa)) u32 call1(void *f, u32 x) { u32 r = ((F1 *)f)(); return r; }
volatile u32 unknown = 0x9e3779b9;
__attribute__((noinline, noipa)) __attribute__((returns_twice)) u32 sink1(void) { u32 h = 7; __asm__ volatile("mov r3, sp; mov ip, sp" ::: "r3", "r12"); return h; }
__attribute__((noinline, noipa)) u32 f0(void) {
  u32 v0 = unknown + 0;
  u32 r1 = sink1(); v0 += r1;
  return v0;
}
int main() { return call1(f0, 0x8008e879) != 0x9e3779c0; }
