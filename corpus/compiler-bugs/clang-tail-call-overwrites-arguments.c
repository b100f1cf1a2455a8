/* A tail call stores its stack arguments over the caller's own before the last of those has
   been read. */
typedef unsigned u32;
typedef unsigned long long u64;
struct s1 { u64 a; u32 b[18]; };
typedef u32 F1(u32 p0, struct s1 p1, signed char p2);
__attribute__((noinline, noipa)) u32 call1(void *f, u32 x) { u32 r = ((F1 *)f)(x, (struct s1){.a = (u64)(x + 0x1011) * 0x300000001, .b[0] = x + 0x1011 + 1, .b[17] = x + 0x1011 + 2}, (signed char)(x + 0x2022)); return r; }
__attribute__((noinline, noipa)) u32 sink1(u32 p0, struct s1 p1, signed char p2) { u32 h = ((7 * 31 + p0) * 31 + (3u * (u32)(p1.a >> 32 ^ p1.a) + 5u * p1.b[0] + 7u * p1.b[17])) * 31 + (u32)p2; __asm__ volatile("mov r3, sp; mov ip, sp" ::: "r3", "r12"); return h; }
__typeof__(sink1) *volatile to1 = sink1;
__attribute__((noinline, noipa)) u32 f0(u32 p0, struct s1 p1, signed char p2) {
  u32 v0 = p0;
  u32 h1 = ((v0 - (3u * (u32)(p1.a >> 32 ^ p1.a) + 5u * p1.b[0] + 7u * p1.b[17])) ^ (u32)p2); return to1(h1, (struct s1){.a = (u64)(v0) * 0x300000001, .b[0] = v0 + 1, .b[17] = v0 + 2}, (signed char)(v0));
}
int main() { return call1(f0, 0x253cb908) != 0x14c95b17; }
