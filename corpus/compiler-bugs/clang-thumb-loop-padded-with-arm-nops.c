/* In a file of ARM code, a Thumb function's loop is aligned with ARM nops, which Thumb reads as
   calls. */
typedef unsigned u32;
typedef u32 F1(void);
__attribute__((noinline, noipa)) u32 call1(void *f, u32 x) { u32 r = ((F1 *)f)(); return r; }
volatile u32 unknown = 0x9e3779b9;
u32 shared0 __attribute__((aligned(4)));
__attribute__((noinline, noipa)) __attribute__((target("thumb"))) u32 f0(void) {
  u32 v0 = unknown + 0;
  v0 += __atomic_fetch_nand(&shared0, v0, __ATOMIC_ACQUIRE);
  return v0;
}
int main() { return call1(f0, 0x2508ed41) != 0x9e3779b9; }
