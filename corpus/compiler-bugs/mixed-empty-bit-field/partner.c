typedef unsigned u32;
typedef float VF __attribute__((vector_size(8)));
struct s1 { VF a; int : 0; };
typedef struct s1 F1(void);
__attribute__((noinline, noipa)) u32 call1(void *f, u32 x) { struct s1 r = ((F1 *)f)(); return (3u * (u32)(r.a[0] + 2 * r.a[1])); }
