/* A parameter of three bytes is stored as four into a slot of three, which the optimiser takes
   as undefined. */
typedef unsigned u32;
struct s1 { _Bool a; signed char b; signed char c; };
typedef __attribute__((swiftcall)) u32 F1(struct s1 p0);
__attribute__((noinline, noipa)) u32 call1(void *f, u32 x) { u32 r = ((F1 *)f)((struct s1){.a = (_Bool)((x) & 4), .b = (signed char)(x + 1), .c = (signed char)(x + 2)}); return r; }
__attribute__((noinline, noipa)) __attribute__((swiftcall)) u32 f0(struct s1 p0) {
  u32 v0 = (3u * (u32)p0.a + 5u * (u32)p0.b + 7u * (u32)p0.c);
  return v0;
}
int main() { return call1(f0, 0x8c21de32) != 0x26b; }
