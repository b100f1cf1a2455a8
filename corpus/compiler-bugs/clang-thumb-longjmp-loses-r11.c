/* __builtin_longjmp reloads r11 with a 16-bit load, which can only name r0-r7, and so loads r3. */
typedef unsigned u32;
typedef u32 F1(u32 p0, u32 p1, u32 p2, u32 p3, u32 p4);
__attribute__((noinline, noipa)) u32 call1(void *f, u32 x) { u32 r = ((F1 *)f)(x, x + 0x1011, x + 0x2022, x + 0x3033, x + 0x4044); return r; }
__attribute__((noinline, noipa)) void leave(void **to) { __asm__ volatile("mov r4, sp; mov r5, sp" ::: "r4", "r5"); __builtin_longjmp(to, 1); }
__attribute__((noinline, noipa)) u32 f0(u32 p0, u32 p1, u32 p2, u32 p3, u32 p4) {
  u32 v0 = p0;
  void *j1[5]; if (!__builtin_setjmp(j1)) { leave(j1); v0++; } else v0 += 3;
  return ((((v0 - p1) ^ p2) - p3) ^ p4);
}
int main() { return call1(f0, 0x523b91e7) != 0x9b349ca; }
