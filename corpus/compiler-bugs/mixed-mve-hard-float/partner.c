typedef unsigned u32;
typedef u32 F1(double p0);
__attribute__((noinline, noipa)) u32 call1(void *f, u32 x) { u32 r = ((F1 *)f)((double)((x) & 0xffff)); return r; }
