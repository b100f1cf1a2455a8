/* In a file built with -Os, a function that asks for -O3 does not save the high registers that its
   assembly overwrites. */
typedef unsigned u32;
typedef u32 F1(void);
__attribute__((noinline, noipa)) u32 call1(void *f, u32 x) { u32 r = ((F1 *)f)(); return r; }
volatile u32 unknown = 0x9e3779b9;
__attribute__((noinline, noipa)) __attribute__((optimize("O0"))) u32 f0(void) {
  u32 v0 = unknown + 0;
  __asm__ volatile("mov r8, sp" ::: "r8", "memory");
  return v0;
}
int main() { return call1(f0, 0x3a0d04e3) != 0x9e3779b9; }
