/* A nested function probes the stack through lr, and then reads its return address from lr. */
typedef unsigned u32;
typedef u32 F1(void);
__attribute__((noinline, noipa)) u32 call1(void *f, u32 x) { u32 r = ((F1 *)f)(); return r; }
#ifdef __clang__
#define GNU(...)
#else
#define GNU(...) __VA_ARGS__
#endif
volatile u32 unknown = 0x9e3779b9;
int main();
__attribute__((noinline, noipa)) u32 sink1(void) { u32 h = 7; __asm__ volatile("mov r3, sp; mov ip, sp" ::: "r3", "r12"); return h; }
__attribute__((noinline, noipa)) u32 f0(void) {
  u32 outer = 77; GNU(__attribute__((noinline, noipa)) u32 inner(void)) {
    u32 v0 = unknown + 0;
    v0 += (u32)__builtin_return_address(0) - (u32)main + 0x400000 < 0x800000;
    u32 r1 = sink1(); v0 += r1;
    return (v0 - outer);
  } GNU(return inner();)
}
int main() { return call1(f0, 0x405d1eab) != 0x9e377974; }
