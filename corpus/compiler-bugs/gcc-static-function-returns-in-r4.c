/* A static function returns 32 bytes in r0-r7, and then restores r4-r7. */
typedef unsigned u32;
typedef u32 F1(void);
__attribute__((noinline, noipa)) u32 call1(void *f, u32 x) { u32 r = ((F1 *)f)(); return r; }
volatile u32 unknown = 0x9e3779b9;
typedef u32 V4 __attribute__((vector_size(16)));
struct s1 { V4 a[2]; };
static __attribute__((noinline)) struct s1 sink1(void) { u32 h = 7; __asm__ volatile(""); return (struct s1){.a[0] = (V4){h, 1, 2, ~(h)}, .a[1] = (V4){h + 1, 1, 2, ~(h + 1)}}; }
__attribute__((noinline, noipa)) u32 f0(void) {
  u32 v0 = unknown + 0;
  struct s1 r1 = sink1(); v0 += (3u * (r1.a[0][0] + r1.a[0][2] - r1.a[0][3]) + 5u * (r1.a[1][0] + r1.a[1][2] - r1.a[1][3]));
  return v0;
}
int main() { return call1(f0, 0x21ddd414) != 0x9e377a4b; }
