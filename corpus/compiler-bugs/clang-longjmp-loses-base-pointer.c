/* A function with a variable-length array finds its locals through r6, which nothing restores when
   __builtin_setjmp returns again. */
typedef unsigned u32;
typedef u32 F1(u32 p0, u32 p1);
__attribute__((noinline, noipa)) u32 call1(void *f, u32 x) { u32 r = ((F1 *)f)(x, x + 0x1011); return r; }
__attribute__((noinline, noipa)) void leave(void **to) { __asm__ volatile("mov r4, sp; mov r5, sp" ::: "r4", "r5"); __builtin_longjmp(to, 1); }
__attribute__((noinline, noipa)) u32 fill(u32 *p, u32 n, u32 v) { p[n - 1] = v; p[0] = v; __asm__("" : "+r"(p)); return (u32)p; }
__attribute__((noinline, noipa)) u32 f0(u32 p0, u32 p1) {
  u32 v0 = p0;
  void *j1[5]; if (!__builtin_setjmp(j1)) { leave(j1); v0++; } else v0 += 3;
  u32 n3 = (v0 & 15) + 1; u32 a2[n3]; v0 += fill(a2, n3, v0) & 3;
  return ((v0 - p1) ^ a2[0]);
}
int main() { return call1(f0, 0xe3d7ce4f) != 0x1c2821a0; }
