typedef unsigned u32;
typedef u32 V4 __attribute__((vector_size(16)));
typedef u32 F1(V4 p0);
__attribute__((noinline, noipa)) u32 call1(void *f, u32 x) { u32 r = ((F1 *)f)((V4){x, 1, 2, ~(x)}); return r; }
