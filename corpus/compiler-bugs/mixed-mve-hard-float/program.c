typedef unsigned u32;
typedef u32 F1(double p0);
__attribute__((noinline, noipa)) u32 call1(void *f, u32 x);
__attribute__((noinline, noipa)) u32 f0(double p0) {
  u32 v0 = (u32)p0;
  return v0;
}
int main() { return call1(f0, 0x6dc42c44) != 0x2c44; }
