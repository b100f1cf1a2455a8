/* Extended frames, stacked lazily and at once. */
#include "cortex_m.h"

#define FPCCR REG(0xe000ef34)

static volatile int use_fpu;

void in_handler(uint32_t exception, uint32_t* frame) {
  volatile uint32_t* floats = frame + 8;
  report(FPCCR & 0xc000000b);
  if ((FPCCR & 1) != 0) report(REG(0xe000ef38)), floats[0] = floats[16] = 0;
  if (use_fpu) __asm__ volatile("vmov s0, %0" : : "r"(99));
  report(FPCCR & 1);
  report(floats[0]);
  report(floats[16]);
  report(READ("control"));
}

static void call(void) {
  uint32_t s0;
  uint32_t fpscr;
  __asm__ volatile("vmov s0, %2\n\tvmsr fpscr, %3\n\tsvc 0\n\tvmov %0, s0\n\tvmrs %1, fpscr"
                   : "=r"(s0), "=r"(fpscr) : "r"(42), "r"(3 << 22) : "memory");
  report(s0);
  report(fpscr);
  report(FPCCR & 1);
  report(READ("control"));
}

void probe(void) {
  call();
  use_fpu = 1;
  call();
  FPCCR &= ~(1u << 30);
  call();
}
