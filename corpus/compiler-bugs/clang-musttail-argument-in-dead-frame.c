/* A required tail call passes the address of a copy in the frame that it has just released. */
typedef unsigned u32;
typedef u32 V4 __attribute__((vector_size(16)));
struct s1 { u32 a; V4 b[2]; };
typedef __attribute__((swiftcall)) u32 F1(struct s1 p0);
__attribute__((noinline, noipa)) u32 call1(void *f, u32 x) { u32 r = ((F1 *)f)((struct s1){.a = x, .b[0] = (V4){x + 1, 1, 2, ~(x + 1)}, .b[1] = (V4){x + 2, 1, 2, ~(x + 2)}}); return r; }
__attribute__((noinline, noipa)) __attribute__((swiftcall)) u32 sink1(struct s1 p0) { u32 h = 7 * 31 + (3u * p0.a + 5u * (p0.b[0][0] + p0.b[0][2] - p0.b[0][3]) + 7u * (p0.b[1][0] + p0.b[1][2] - p0.b[1][3])); __asm__ volatile("mov r3, sp; mov ip, sp" ::: "r3", "r12"); return h; }
#ifndef __clang__
#define MUSTTAIL
#else
#define MUSTTAIL __attribute__((musttail))
#endif
__attribute__((noinline, noipa)) __attribute__((swiftcall)) u32 f0(struct s1 p0) {
  u32 v0 = (3u * p0.a + 5u * (p0.b[0][0] + p0.b[0][2] - p0.b[0][3]) + 7u * (p0.b[1][0] + p0.b[1][2] - p0.b[1][3]));
  MUSTTAIL return sink1((struct s1){.a = v0, .b[0] = (V4){v0 + 1, 1, 2, ~(v0 + 1)}, .b[1] = (V4){v0 + 2, 1, 2, ~(v0 + 2)}});
}
int main() { return call1(f0, 0x17f0efd1) != 0x2d1af31a; }
