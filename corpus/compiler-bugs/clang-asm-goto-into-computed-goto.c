/* An asm goto leads to the block that all computed gotos share. Only one of their tables is left in
   the code. */
typedef unsigned u32;
typedef u32 F1(void);
__attribute__((noinline, noipa)) u32 call1(void *f, u32 x) { u32 r = ((F1 *)f)(); return r; }
volatile u32 unknown = 0x9e3779b9;
__attribute__((noinline, noipa)) u32 f0(void) {
  u32 v0 = unknown + 0;
  static void *const L1s[] = {&&L1b, &&L1a}; goto *L1s[(v0 & 3) == (0x100u & 3)]; L1a: {
    __asm__ goto("cmp %0, #0\n\tbne 1f\n\tb %l[L2]\n1:" :: "l"((v0 & 3) == (0x9528464cu & 3)) : "cc" : L2); {
    } L2:;
  } L1b:;
  static void *const L3s[] = {&&L3b, &&L3a}; goto *L3s[v0 != 0xffffffffu]; L3a: {
    static void *const L4s[] = {&&L4b, &&L4a}; goto *L4s[(v0 > 0x1d4574dcu && (int)v0 > 9)]; L4a: {
    } L4b:;
  } L3b:;
  return v0;
}
int main() { return call1(f0, 0x13fc3e4a) != 0x9e3779b9; }
