/* The epilogue of a large frame loads the frame's size into r3, which holds the last word of a
   16-byte result. */
typedef unsigned u32;
typedef u32 V4 __attribute__((vector_size(16)));
typedef V4 F1(void);
__attribute__((noinline, noipa)) u32 call1(void *f, u32 x) { V4 r = ((F1 *)f)(); return (r[0] + r[2] - r[3]); }
volatile u32 unknown = 0x9e3779b9;
__attribute__((noinline, noipa)) u32 fill(u32 *p, u32 n, u32 v) { p[n - 1] = v; p[0] = v; __asm__("" : "+r"(p)); return (u32)p; }
__attribute__((noinline, noipa)) V4 f0(void) {
  u32 v0 = unknown + 0;
  u32 a1[129]; v0 += fill(a1, 129, v0) & 3;
  u32 h2 = (v0 - a1[0]); return (V4){h2, 1, 2, ~(h2)};
}
int main() { return call1(f0, 0x78eeeaac) != 0x3; }
