/* The sum of an atomic addition's result and its operand is computed as twice the result, when the
   addition is a library call. */
typedef unsigned u32;
typedef u32 F1(void);
__attribute__((noinline, noipa)) u32 call1(void *f, u32 x) { u32 r = ((F1 *)f)(); return r; }
volatile u32 unknown = 0x9e3779b9;
u32 shared0 __attribute__((aligned(4)));
__attribute__((noinline, noipa)) u32 f0(void) {
  u32 v0 = unknown + 0;
  for (u32 i1 = (v0 & 3) + 1; i1; i1--) {
    v0 += __atomic_fetch_add(&shared0, v0, __ATOMIC_ACQUIRE);
  }
  v0 += __atomic_fetch_add(&shared0, v0, __ATOMIC_SEQ_CST);
  return v0;
}
int main() { return call1(f0, 0x21042ace) != 0x78dde6e4; }
