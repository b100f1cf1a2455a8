/* A store to the memory of an alloca is scheduled before the instruction that lowers sp. */
typedef unsigned u32;
struct s1 { u32 a[3]; };
typedef u32 F1(u32 p0, struct s1 p1);
__attribute__((noinline, noipa)) u32 call1(void *f, u32 x) { u32 r = ((F1 *)f)(x, (struct s1){.a[0] = x + 0x1011, .a[2] = x + 0x1011 + 1}); return r; }
__attribute__((noinline, noipa)) u32 f0(u32 p0, struct s1 p1) {
  u32 v0 = p0;
  u32 n2 = (v0 & 15) + 1; u32 *a1 = __builtin_alloca_with_align(4 * n2, 32); a1[n2 - 1] = v0; a1[0] = v0; __asm__ volatile("" :: "r"(a1) : "memory");
  return ((v0 - (3u * p1.a[0] + 5u * p1.a[2])) ^ a1[n2 - 1]);
}
int main() { return call1(f0, 0x9784da7d) != 0x4cd95c75; }
