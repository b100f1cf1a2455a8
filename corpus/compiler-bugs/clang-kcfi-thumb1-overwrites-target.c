/* The check before an indirect call uses r2 as a scratch register, though it holds the target. */
typedef unsigned u32;
typedef u32 F1(u32 p0);
__attribute__((noinline, noipa)) u32 call1(void *f, u32 x) { u32 r = ((F1 *)f)(x); return r; }
__attribute__((noinline, noipa)) u32 f0(u32 p0) {
  u32 v0 = p0;
  return v0;
}
int main() { return call1(f0, 0x207a653a) != 0x207a653a; }
