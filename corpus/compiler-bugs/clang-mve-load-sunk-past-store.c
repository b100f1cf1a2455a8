/* The load of w[18] before the loop sinks into it, past a vector store to that word. */
typedef unsigned u32;
typedef u32 F1(void);
__attribute__((noinline, noipa)) u32 call1(void *f, u32 x) { u32 r = ((F1 *)f)(); return r; }
volatile u32 unknown = 0x9e3779b9;
typedef u32 Lanes1 __attribute__((vector_size(8)));
union store { unsigned char b[128]; unsigned short h[64]; u32 w[32]; unsigned long long d[16]; } store = {"Pack my box with five dozen liquor jugs; 0123456789 + SPHINX OF BLACK QUARTZ, JUDGE MY VOW. How vexingly quick daft zebras jump"}, *volatile where = &store;
typedef u32 Lanes2 __attribute__((vector_size(16)));
__attribute__((noinline, noipa)) u32 f0(void) {
  u32 v0 = unknown + 0, v1 = unknown + 1, v2 = unknown + 2, v3 = unknown + 3, v4 = unknown + 4, v5 = unknown + 5, v6 = unknown + 6;
  union store *q1 = where;
  Lanes1 y2[2]; __builtin_memcpy(y2, q1, sizeof y2); Lanes1 y2c = __builtin_convertvector(((Lanes1){y2[0][1], y2[1][1]}), Lanes1); __builtin_memcpy(q1->b + 64, &y2c, sizeof y2c);
  v4 += where->w[16] + 3 * where->w[17] + 5 * where->w[18];
  u32 i4 = (v2 & 3) + 1, t5 = 0; if (v0 != 0x3d5d33e0u) goto L3; do { t5 += 3; L3: {
    union store *q6 = where;
    Lanes2 y7[2]; __builtin_memcpy(y7, q6, sizeof y7); Lanes2 y7c = __builtin_convertvector(((Lanes2){y7[0][0], y7[1][0], y7[0][2], y7[1][2]}), Lanes2); __builtin_memcpy(q6->b + 64, &y7c, sizeof y7c);
    v2 += where->w[16] + 3 * where->w[17] + 5 * where->w[18];
    v3 += where->w[18] + 3 * where->w[19] + 5 * where->w[20];
  } } while (--i4);
  return (((((((v0 - v1) ^ v2) - v3) ^ v4) - v5) ^ v6) - t5);
}
int main() { return call1(f0, 0x52b00833) != 0xb47db4dd; }
