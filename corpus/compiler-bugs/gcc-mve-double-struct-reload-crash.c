/* The register allocator cannot move a struct of four doubles without an FPU. */
typedef unsigned u32;
typedef u32 F1(void);
__attribute__((noinline, noipa)) u32 call1(void *f, u32 x) { u32 r = ((F1 *)f)(); return r; }
volatile u32 unknown = 0x9e3779b9;
struct s1 { double a; double b; double c[2]; };
static __attribute__((noinline)) struct s1 sink1(void) { u32 h = 7; __asm__ volatile(""); return (struct s1){.a = (double)((h) & 0xffff), .b = (double)((h + 1) & 0xffff), .c[0] = (double)((h + 2) & 0xffff), .c[1] = (double)((h + 3) & 0xffff)}; }
__attribute__((noinline, noipa)) u32 f0(void) {
  u32 v0 = unknown + 0;
  struct s1 r1 = sink1(); v0 += (3u * (u32)r1.a + 5u * (u32)r1.b + 7u * (u32)r1.c[0] + 9u * (u32)r1.c[1]);
  return v0;
}
int main() { return call1(f0, 0x8ada99c6) != 0x9e377a8f; }
