/* The GOT's address is put in r2 before the argument that is split between r2, r3 and the stack
   has been stored. */
typedef unsigned u32;
typedef u32 V4 __attribute__((vector_size(16)));
typedef u32 F1(u32 p0, V4 p1);
__attribute__((noinline, noipa)) u32 call1(void *f, u32 x) { u32 r = ((F1 *)f)(x, (V4){x + 0x1011, 1, 2, ~(x + 0x1011)}); return r; }
__attribute__((noinline, noipa)) u32 f0(u32 p0, V4 p1) {
  u32 v0 = p0;
  return (v0 - (p1[0] + p1[2] - p1[3]));
}
int main() { return call1(f0, 0x64088fef) != 0x9bf74fec; }
