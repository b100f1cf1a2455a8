/* Clearing the padding of a big-endian struct uses the little-endian mask, and so clears its bit-
   field. */
typedef unsigned u32;
typedef u32 F1(void);
__attribute__((noinline, noipa)) u32 call1(void *f, u32 x) { u32 r = ((F1 *)f)(); return r; }
volatile u32 unknown = 0x9e3779b9;
struct s1 { u32 a : 9; } __attribute__((scalar_storage_order("big-endian")));
__attribute__((noinline, noipa)) u32 sink1(struct s1 p0) { u32 h = 7 * 31 + (3u * p0.a); __asm__ volatile("mov r3, sp; mov ip, sp" ::: "r3", "r12"); return h; }
__attribute__((noinline, noipa)) u32 f0(void) {
  u32 v0 = unknown + 0;
  u32 r1 = sink1((struct s1){.a = v0}); v0 += r1;
  return v0;
}
int main() { return call1(f0, 0xa20b47d5) != 0x9e377fbd; }
