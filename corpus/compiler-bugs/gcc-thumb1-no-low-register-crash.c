/* With a result in r0-r3, the epilogue finds no low register through which to restore r8. */
typedef unsigned u32;
typedef u32 V4 __attribute__((vector_size(16)));
typedef V4 F1(u32 p0, ...);
__attribute__((noinline, noipa)) u32 call1(void *f, u32 x) { V4 r = ((F1 *)f)(x); return (r[0] + r[2] - r[3]); }
volatile u32 broken;
__attribute__((noinline, noipa)) V4 f0(u32 p0, ...) {
  u32 v0 = p0;
  __asm__ volatile("mov r8, sp" ::: "r8", "memory");
  if (broken) __builtin_trap();
  u32 h1 = v0; return (V4){h1, 1, 2, ~(h1)};
}
int main() { return call1(f0, 0xc8ed391b) != 0x91da7239; }
