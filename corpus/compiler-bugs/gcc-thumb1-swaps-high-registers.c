/* With a result in r0-r3, the epilogue pops r8 and r9 one at a time, in the wrong order. */
typedef unsigned u32;
typedef u32 V4 __attribute__((vector_size(16)));
typedef V4 F1(void);
__attribute__((noinline, noipa)) u32 call1(void *f, u32 x) { V4 r = ((F1 *)f)(); return (r[0] + r[2] - r[3]); }
volatile u32 unknown = 0x9e3779b9;
__attribute__((noinline, noipa)) V4 f0(void) {
  u32 v0 = unknown + 0;
  { register u32 r8_ __asm__("r8") = v0; register u32 r9_ __asm__("r9") = v0; __asm__ volatile("" : "+r"(r8_), "+r"(r9_)); v0 += r8_; v0 += r9_; }
  u32 h1 = v0; return (V4){h1, 1, 2, ~(h1)};
}
int main() { return call1(f0, 0x88398f2f) != 0xb54cda59; }
