/* The prologue sets the PIC register before it saves it, and does so through r2, which holds an
   argument. */
typedef unsigned u32;
typedef u32 F1(u32 p0, u32 p1, u32 p2);
__attribute__((noinline, noipa)) u32 call1(void *f, u32 x) { u32 r = ((F1 *)f)(x, x + 0x1011, x + 0x2022); return r; }
volatile u32 unknown = 0x9e3779b9;
__attribute__((noinline, noipa)) u32 sink1(void) { u32 h = 7; __asm__ volatile("mov r3, sp; mov ip, sp" ::: "r3", "r12"); return h; }
__attribute__((noinline, noipa)) __attribute__((target("thumb"))) u32 f0(u32 p0, u32 p1, u32 p2) {
  u32 v0 = p0, v1 = p1, v2 = p2, v3 = unknown + 3;
  u32 r1 = sink1(); v0 += r1;
  return (((v0 - v1) ^ v2) - v3);
}
int main() { return call1(f0, 0x22b310e8) != 0x3f156540; }
