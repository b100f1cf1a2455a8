/* The prologue does not make room for the locals, though the body uses them and the epilogue frees
   them. */
typedef unsigned u32;
typedef unsigned long long u64;
struct s1 { u64 a; };
typedef struct s1 F1(void);
__attribute__((noinline, noipa)) u32 call1(void *f, u32 x) { struct s1 r = ((F1 *)f)(); return (3u * (u32)(r.a >> 32 ^ r.a)); }
volatile u32 unknown = 0x9e3779b9;
__attribute__((noinline, noipa)) struct s1 f0(void) {
  u32 v0 = unknown + 0;
  u32 h1 = v0; return (struct s1){.a = (u64)(h1) * 0x300000001};
}
int main() { return call1(f0, 0xe2cb89e8) != 0xcdb33db6; }
