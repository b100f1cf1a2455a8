/* A _Float16 is moved with vld1.16 and vst1.16, which are NEON instructions. */
typedef unsigned u32;
#ifdef __FLT16_MAX__
typedef _Float16 Half;
#else
typedef float Half;
#endif
typedef u32 F1(Half p0);
__attribute__((noinline, noipa)) u32 call1(void *f, u32 x) { u32 r = ((F1 *)f)((Half)((x) & 0x3ff)); return r; }
__attribute__((noinline, noipa)) u32 f0(Half p0) {
  u32 v0 = (u32)p0;
  return v0;
}
int main() { return call1(f0, 0xab699cca) != 0xca; }
