/* A nested function pushes its static chain, and reloads it through r7, though it has no frame
   pointer. */
typedef unsigned u32;
struct s1 { u32 a[6]; };
typedef u32 F1(struct s1 p0);
__attribute__((noinline, noipa)) u32 call1(void *f, u32 x) { u32 r = ((F1 *)f)((struct s1){.a[0] = x, .a[5] = x + 1}); return r; }
#ifdef __clang__
#define GNU(...)
#else
#define GNU(...) __VA_ARGS__
#endif
__attribute__((noinline, noipa)) u32 f0(struct s1 p0) {
  u32 outer = 77; GNU(__attribute__((noinline, noipa)) u32 inner(struct s1 p0)) {
    u32 v0 = (3u * p0.a[0] + 5u * p0.a[5]);
    return (v0 - outer);
  } GNU(return inner(p0);)
}
int main() { return call1(f0, 0x98c1a199) != 0xc60d0c80; }
