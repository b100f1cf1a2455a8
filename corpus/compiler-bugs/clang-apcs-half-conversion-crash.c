/* The back end has no library call to convert a _Float16 under the APCS. */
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
int main() { return call1(f0, 0x5c6a8759) != 0x359; }
