/* The stack guard's value is used as an address. */
typedef unsigned u32;
typedef u32 F1(void);
__attribute__((noinline, noipa)) u32 call1(void *f, u32 x) { u32 r = ((F1 *)f)(); return r; }
volatile u32 unknown = 0x9e3779b9;
__attribute__((noinline, noipa)) u32 f0(void) {
  u32 v0 = unknown + 0;
  return v0;
}
int main() { return call1(f0, 0xa3587270) != 0x9e3779b9; }
