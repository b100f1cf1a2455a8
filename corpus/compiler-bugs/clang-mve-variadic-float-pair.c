/* The caller passes a vector of two floats in 16 bytes, and va_arg takes it from 8. */
typedef unsigned u32;
typedef u32 V2 __attribute__((vector_size(8)));
typedef u32 F1(u32 p0, u32 p1, u32 p2, ...);
__attribute__((noinline, noipa)) u32 call1(void *f, u32 x) { u32 r = ((F1 *)f)(x, x + 0x1011, x + 0x2022, (V2){x + 0x3033, ~(x + 0x3033)}); return r; }
__attribute__((noinline, noipa)) u32 f0(u32 p0, u32 p1, u32 p2, ...) {
  __builtin_va_list ap; __builtin_va_start(ap, p2); V2 p3 = __builtin_va_arg(ap, V2); __builtin_va_end(ap);
  u32 v0 = p0;
  return (((v0 - p1) ^ p2) - (p3[0] - p3[1]));
}
int main() { return call1(f0, 0xa3b99d8d) != 0x14d2b6bf; }
