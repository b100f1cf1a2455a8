/* Around a call to outlined code, lr is pushed with 8 bytes and popped with 4. */
typedef unsigned u32;
typedef u32 F1(u32 p0, u32 p1, u32 p2, u32 p3);
__attribute__((noinline, noipa)) u32 call1(void *f, u32 x) { u32 r = ((F1 *)f)(x, x + 0x1011, x + 0x2022, x + 0x3033); return r; }
__attribute__((noinline, noipa)) u32 sink1(u32 p0, u32 p1, u32 p2, u32 p3) { u32 h = (((7 * 31 + p0) * 31 + p1) * 31 + p2) * 31 + p3; __asm__ volatile("mov r3, sp; mov ip, sp" ::: "r3", "r12"); return h; }
typedef u32 F2(void);
__attribute__((noinline, noipa)) u32 call2(void *f, u32 x) { u32 r = ((F2 *)f)(); return r; }
volatile u32 unknown = 0x9e3779b9;
__attribute__((noinline, noipa)) u32 sink2(u32 p0, u32 p1, _Bool p2, u32 p3) { u32 h = (((7 * 31 + p0) * 31 + p1) * 31 + (u32)p2) * 31 + p3; __asm__ volatile("mov r3, sp; mov ip, sp" ::: "r3", "r12"); return h; }
__attribute__((noinline, noipa)) u32 sink3(u32 p0, float p1, u32 p2, u32 p3) { u32 h = (((7 * 31 + p0) * 31 + (u32)p1) * 31 + p2) * 31 + p3; __asm__ volatile("mov r3, sp; mov ip, sp" ::: "r3", "r12"); return h; }
__attribute__((noinline, noipa)) u32 sink4(u32 p0, u32 p1, u32 p2, u32 p3, u32 p4) { u32 h = ((((7 * 31 + p0) * 31 + p1) * 31 + p2) * 31 + p3) * 31 + p4; __asm__ volatile("mov r3, sp; mov ip, sp" ::: "r3", "r12"); return h; }
__attribute__((noinline, noipa)) u32 f0(u32 p0, u32 p1, u32 p2, u32 p3) {
  u32 v0 = p0;
  return sink1(v0, v0, v0, v0);
}
__attribute__((noinline, noipa)) u32 f1(void) {
  u32 v0 = unknown + 0;
  u32 r1 = sink2(v0, v0, (_Bool)((v0) & 4), v0); v0 += r1;
  return v0;
}
__attribute__((noinline, noipa)) u32 f2(void) {
  u32 v0 = unknown + 0;
  u32 r1 = sink3(v0, (float)((v0) & 0xfff), v0, v0); v0 += r1;
  return v0;
}
__attribute__((noinline, noipa)) u32 f3(void) {
  u32 v0 = unknown + 0;
  u32 r1 = sink4(v0, v0, v0, v0, v0); v0 += r1;
  return v0;
}
int main() { return call1(f0, 0x8c0a608c) != 0xe03c6787; }
