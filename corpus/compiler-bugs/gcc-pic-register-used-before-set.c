/* The call that copies a parameter looks memcpy up in the GOT before the GOT's address has been
   loaded. */
typedef unsigned u32;
struct s1 { u32 a[17]; };
typedef u32 F1(struct s1 p0);
__attribute__((noinline, noipa)) u32 call1(void *f, u32 x) { u32 r = ((F1 *)f)((struct s1){.a[0] = x, .a[16] = x + 1}); return r; }
__attribute__((noinline, noipa)) u32 f0(struct s1 p0) {
  u32 v0 = (3u * p0.a[0] + 5u * p0.a[16]);
  return v0;
}
int main() { return call1(f0, 0xcf799cbb) != 0x7bcce5dd; }
