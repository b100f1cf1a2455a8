/* An ARM function calls its nested Thumb function with the static chain in r12, which the linker's
   veneer overwrites, as the AAPCS lets it. */
typedef unsigned u32;
typedef u32 F1(void);
__attribute__((noinline, noipa)) u32 call1(void *f, u32 x) { u32 r = ((F1 *)f)(); return r; }
#ifdef __clang__
#define GNU(...)
#else
#define GNU(...) __VA_ARGS__
#endif
volatile u32 unknown = 0x9e3779b9;
__attribute__((noinline, noipa)) __attribute__((target("arm"), cold)) u32 f0(void) {
  u32 outer = 77; GNU(__attribute__((noinline, noipa)) u32 inner(void)) {
    u32 v0 = unknown + 0;
    return (v0 - outer);
  } GNU(return inner();)
}
int main() { return call1(f0, 0x7e07476f) != 0x9e37796c; }
