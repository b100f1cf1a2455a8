/* The stack guard's address is meant for r12, but the 16-bit load that is chosen can only name r4.
   */
typedef unsigned u32;
typedef unsigned long long u64;
typedef float VF __attribute__((vector_size(8)));
struct s1 { u32 a; u32 b[2]; VF c; };
typedef u32 F1(u64 p0, struct s1 p1);
__attribute__((noinline, noipa)) u32 call1(void *f, u32 x) { u32 r = ((F1 *)f)((u64)(x) * 0x300000001, (struct s1){.a = x + 0x1011, .b[0] = x + 0x1011 + 1, .b[1] = x + 0x1011 + 2, .c = (VF){(x + 0x1011 + 3) & 0xff, 9}}); return r; }
__attribute__((noinline, noipa)) __attribute__((minsize)) u32 f0(u64 p0, struct s1 p1) {
  u32 v0 = (u32)(p0 >> 32 ^ p0);
  return (v0 - (3u * p1.a + 5u * p1.b[0] + 7u * p1.b[1] + 9u * (u32)(p1.c[0] + 2 * p1.c[1])));
}
int main() { return call1(f0, 0xbed54b4b) != 0x542a4c3a; }
