/* The prologue of a variadic nested function parks the static chain in r3, and then pushes r3 as an
   argument. */
typedef unsigned u32;
typedef u32 F1(u32 p0, u32 p1, u32 p2, ...);
__attribute__((noinline, noipa)) u32 call1(void *f, u32 x) { u32 r = ((F1 *)f)(x, x + 0x1011, x + 0x2022, x + 0x3033); return r; }
#ifdef __clang__
#define GNU(...)
#else
#define GNU(...) __VA_ARGS__
#endif
__attribute__((noinline, noipa)) u32 sink1(void) { u32 h = 7; __asm__ volatile("mov r3, sp; mov ip, sp" ::: "r3", "r12"); return h; }
__attribute__((noinline, noipa)) u32 f0(u32 p0, u32 p1, u32 p2, ...) {
  u32 outer = 77; GNU(__builtin_va_list ap; __builtin_va_start(ap, p2); u32 p3 = __builtin_va_arg(ap, u32); __builtin_va_end(ap); __attribute__((noinline, noipa)) u32 inner(u32 p0, u32 p1, u32 p2, ...)) {
    __builtin_va_list ap; __builtin_va_start(ap, p2); u32 p3 = __builtin_va_arg(ap, u32); __builtin_va_end(ap);
    u32 v0 = p0;
    u32 r1 = sink1(); v0 += r1;
    return ((((v0 - outer) ^ p1) - p2) ^ p3);
  } GNU(return inner(p0, p1, p2, p3);)
}
int main() { return call1(f0, 0x1feb76a8) != 0xfffefcca; }
