typedef unsigned u32;
typedef u32 V4 __attribute__((vector_size(16)));
typedef u32 F1(V4 p0);
__attribute__((noinline, noipa)) u32 call1(void *f, u32 x);
__attribute__((noinline, noipa)) u32 f0(V4 p0) {
  u32 v0 = (p0[0] + p0[2] - p0[3]);
  return v0;
}
int main() { return call1(f0, 0x5b2fda13) != 0xb65fb429; }
