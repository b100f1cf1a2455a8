/* A workload from the compiler under test. It hides its argument in a stack frame of varying size,
   in 64-bit arithmetic, and finds it again, so it returns what it was given. */
#include <stdint.h>

uint32_t cf_compute(uint32_t value);

struct share {
  uint64_t wide;
  uint32_t narrow;
};

__attribute__((noinline)) static void cf_split(struct share* shares, uint32_t count,
                                               uint32_t value) {
  uint32_t i;
  for (i = 0; i < count; ++i) {
    shares[i].narrow = value * 0x9e3779b1u + i;
    shares[i].wide = ((uint64_t)shares[i].narrow << 24) + value;
  }
}

uint32_t cf_compute(uint32_t value) {
  const uint32_t count = 1 + (value >> 8 & 1);
  struct share shares[count];
  uint32_t found = value;
  uint32_t i;
  cf_split(shares, count, value);
  for (i = 0; i < count; ++i) {
    found += (uint32_t)(shares[i].wide - ((uint64_t)shares[i].narrow << 24)) ^ value;
  }
  return found;
}
