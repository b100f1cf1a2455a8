/* A nested function copies its parameter with memcpy before it has saved the static chain, which is
   in r12. */
typedef unsigned u32;
struct s1 { u32 a[22]; };
typedef u32 F1(struct s1 p0);
__attribute__((noinline, noipa)) u32 call1(void *f, u32 x) { u32 r = ((F1 *)f)((struct s1){.a[0] = x, .a[21] = x + 1}); return r; }
__attribute__((noinline, noipa)) u32 f0(struct s1 p0) {
  u32 outer = 77; __attribute__((noinline, noipa)) u32 inner(struct s1 p0) {
    u32 v0 = (3u * p0.a[0] + 5u * p0.a[21]);
    return (v0 - outer);
  } return inner(p0);
}
int main() { return call1(f0, 0xe8985d30) != 0x44c2e938; }
