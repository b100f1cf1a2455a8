typedef unsigned u32;
typedef float VF __attribute__((vector_size(8)));
struct s1 { VF a; int : 0; };
typedef struct s1 F1(void);
__attribute__((noinline, noipa)) u32 call1(void *f, u32 x);
volatile u32 unknown = 0x9e3779b9;
__attribute__((noinline, noipa)) struct s1 f0(void) {
  u32 v0 = unknown + 0;
  u32 h1 = v0; return (struct s1){.a = (VF){(h1) & 0xff, 9}};
}
int main() { return call1(f0, 0x270ce42f) != 0x261; }
