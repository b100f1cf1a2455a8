/* A required tail call with a fifth argument stops the back end, though caller and callee have one
   type. */
typedef unsigned u32;
typedef u32 F1(u32 p0, u32 p1, u32 p2, u32 p3, u32 p4);
__attribute__((noinline, noipa)) u32 call1(void *f, u32 x) { u32 r = ((F1 *)f)(x, x + 0x1011, x + 0x2022, x + 0x3033, x + 0x4044); return r; }
__attribute__((noinline, noipa)) u32 sink1(u32 p0, u32 p1, u32 p2, u32 p3, u32 p4) { u32 h = ((((7 * 31 + p0) * 31 + p1) * 31 + p2) * 31 + p3) * 31 + p4; __asm__ volatile("mov r3, sp; mov ip, sp" ::: "r3", "r12"); return h; }
#ifndef __clang__
#define MUSTTAIL
#else
#define MUSTTAIL __attribute__((musttail))
#endif
__attribute__((noinline, noipa)) u32 f0(u32 p0, u32 p1, u32 p2, u32 p3, u32 p4) {
  u32 v0 = p0;
  MUSTTAIL return sink1(v0, v0, v0, v0, v0);
}
int main() { return call1(f0, 0xd453f95f) != 0xaabefdf8; }
