/* The high word of v0 * 0x300000001 is recomputed by the umull alone, without 3 * v0. */
typedef unsigned u32;
typedef u32 F1(void);
__attribute__((noinline, noipa)) u32 call1(void *f, u32 x) { u32 r = ((F1 *)f)(); return r; }
volatile u32 unknown = 0x9e3779b9;
typedef unsigned long long u64;
__attribute__((noinline, noipa)) u32 sink1(u32 p0, u64 p1, double p2, _Complex double p3) { u32 h = (((7 * 31 + p0) * 31 + (u32)(p1 >> 32 ^ p1)) * 31 + (u32)p2) * 31 + (u32)(__real__ p3 + 2 * __imag__ p3); __asm__ volatile("mov r3, sp; mov ip, sp" ::: "r3", "r12"); return h; }
__attribute__((noinline, noipa)) u32 sink2(u32 p0, u32 p1, u32 p2) { u32 h = ((7 * 31 + p0) * 31 + p1) * 31 + p2; __asm__ volatile("mov r3, sp; mov ip, sp" ::: "r3", "r12"); return h; }
__attribute__((noinline, noipa)) u32 sink3(u64 p0) { u32 h = 7 * 31 + (u32)(p0 >> 32 ^ p0); __asm__ volatile("mov r3, sp; mov ip, sp" ::: "r3", "r12"); return h; }
__typeof__(sink3) *volatile to1 = sink3;
__attribute__((noinline, noipa)) u32 f0(void) {
  u32 v0 = unknown + 0, v1 = unknown + 1, v2 = unknown + 2;
  u32 r1 = sink1(v2, (u64)(v0) * 0x300000001, (double)((v0) & 0xffff), (((v1) & 0xfff) + 5.0i)); v2 += r1;
  u32 r2 = sink2(v1, v1, v0); v1 += r2;
  u32 r3 = to1((u64)(v2) * 0x300000001); v1 += r3;
  return ((v0 - v1) ^ v2);
}
int main() { return call1(f0, 0x8979fd4f) != 0xddbf9428; }
