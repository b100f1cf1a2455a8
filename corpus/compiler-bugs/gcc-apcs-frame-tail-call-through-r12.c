/* An indirect tail call keeps its target in r12, which the epilogue then uses to restore the FP
   registers. */
typedef unsigned u32;
typedef u32 V4 __attribute__((vector_size(16)));
typedef u32 F1(V4 p0);
__attribute__((noinline, noipa)) u32 call1(void *f, u32 x) { u32 r = ((F1 *)f)((V4){x, 1, 2, ~(x)}); return r; }
__attribute__((noinline, noipa)) u32 sink1(u32 p0) { u32 h = 7 * 31 + p0; __asm__ volatile("mov r3, sp; mov ip, sp" ::: "r3", "r12"); return h; }
__attribute__((noinline, noipa)) u32 sink2(V4 p0, ...) { u32 h = 7 * 31 + (p0[0] + p0[2] - p0[3]); __asm__ volatile("mov r3, sp; mov ip, sp" ::: "r3", "r12"); return h; }
__typeof__(sink2) *volatile to1 = sink2;
__attribute__((noinline, noipa)) u32 f0(V4 p0) {
  u32 v0 = (p0[0] + p0[2] - p0[3]);
  u32 r1 = sink1(v0); v0 += r1;
  return to1(p0);
}
int main() { return call1(f0, 0x539e5f4) != 0xa73ccc4; }
