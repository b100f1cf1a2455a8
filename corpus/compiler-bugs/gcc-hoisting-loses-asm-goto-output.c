/* Both edges of the asm goto add its output to v1, and after code hoisting neither does. */
typedef unsigned u32;
struct s1 { u32 a; };
typedef u32 F1(struct s1 p0);
__attribute__((noinline, noipa)) u32 call1(void *f, u32 x) { u32 r = ((F1 *)f)((struct s1){.a = x}); return r; }
volatile u32 unknown = 0x9e3779b9;
__attribute__((noinline, noipa)) u32 f0(struct s1 p0) {
  u32 v0 = (3u * p0.a), v1 = unknown + 1;
  __asm__ goto("cmp %0, #0\n\tbne 1f\n\tb %l[L1]\n1:" :: "l"((int)(v0 + v1) < 0) : "cc" : L1); {
    u32 t3 = {v0 != v1}; __asm__ volatile goto("cmp %0, #0\n\tbne 1f\n\tb %l[L2]\n1:" : "+l"(t3) :: "cc" : L2); { v1 += t3;
      return ((v0 - v1) ^ t3);
    } L2:;
    v1 += t3;
  } L1:;
  return (v0 - v1);
}
int main() { return call1(f0, 0xae50297d) != 0x6cb902bd; }
