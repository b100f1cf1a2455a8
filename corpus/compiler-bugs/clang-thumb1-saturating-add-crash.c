/* A saturating add is formed for a core that has one only in ARM state. */
typedef unsigned u32;
typedef u32 F1(void);
__attribute__((noinline, noipa)) u32 call1(void *f, u32 x) { u32 r = ((F1 *)f)(); return r; }
volatile u32 unknown = 0x9e3779b9;
union { u32 w[80]; short sh[160]; unsigned short h[160]; signed char sb[320]; unsigned char b[320]; } from, to;
__attribute__((noinline, noipa)) void start(u32 x) { for (u32 i = 0; i < 80; i++) { __asm__("" : "+r"(i)); from.w[i] = to.w[i] = x = x * 1664525 + 1013904223; } }
__attribute__((noinline, noipa)) u32 f0(void) {
  u32 v0 = unknown + 0;
  start(v0); unsigned long long t1 = v0;
  { int n = (v0 & 15) + 0; __asm__("" : "+r"(n)); for (int i = 0; i < n; i++) { u32 a = from.sb[i], b = from.sh[i], c = ((int)(a + b) > 32767 ? 32767 : (int)(a + b) < -32768 ? -32768u : a + b); t1 += (long long)(int)c * (int)a; } }
  v0 += (u32)(t1 >> 32 ^ t1);
  return v0;
}
int main() { return call1(f0, 0x9ada2074) != 0x3c407221; }
