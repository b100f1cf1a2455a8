/* On one of the two paths to the last label, nothing sets the register of t5. */
typedef unsigned u32;
typedef u32 F1(u32 p0);
__attribute__((noinline, noipa)) u32 call1(void *f, u32 x) { u32 r = ((F1 *)f)(x); return r; }
union store { unsigned char b[128]; unsigned short h[64]; u32 w[32]; unsigned long long d[16]; } store = {"Pack my box with five dozen liquor jugs; 0123456789 + SPHINX OF BLACK QUARTZ, JUDGE MY VOW. How vexingly quick daft zebras jump"}, *volatile where = &store;
__attribute__((noinline, noipa)) u32 f0(u32 p0) {
  u32 v0 = p0;
  static void *const L1s[] = {&&L1b, &&L1a}; goto *L1s[(int)v0 >= (int)0x8u]; L1a: {
    union store *q2 = where;
    u32 t3 = (u32)&store + 0x100u; __asm__("" : "+r"(t3));
    v0 += (t3 - (u32)q2);
  } L1b:;
  union store *q4 = where;
  u32 t5 = (u32)&store + 0x100u; __asm__("" : "+r"(t5));
  static void *const L6s[] = {&&L6b, &&L6a}; goto *L6s[(v0 & 3) == (0xeda396ccu & 3)]; L6a: {
  } L6b:;
  return (v0 - (t5 - (u32)q4));
}
int main() { return call1(f0, 0x48ea3ab4) != 0x48ea3ab4; }
