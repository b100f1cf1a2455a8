/* The APCS has no rule for an argument of a native half-precision type. */
typedef unsigned u32;
typedef u32 F1(void);
__attribute__((noinline, noipa)) u32 call1(void *f, u32 x) { u32 r = ((F1 *)f)(); return r; }
volatile u32 unknown = 0x9e3779b9;
#ifdef __FLT16_MAX__
typedef _Float16 Half;
#else
typedef float Half;
#endif
__attribute__((noinline, noipa)) u32 sink1(Half p0) { u32 h = 7 * 31 + (u32)p0; __asm__ volatile("mov r3, sp; mov ip, sp" ::: "r3", "r12"); return h; }
__attribute__((noinline, noipa)) u32 f0(void) {
  u32 v0 = unknown + 0;
  u32 r1 = sink1((Half)((v0) & 0x3ff)); v0 += r1;
  return v0;
}
int main() { return call1(f0, 0x44a9daf2) != 0x9e377c4b; }
