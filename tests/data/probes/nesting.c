/* Preemption of handlers, tail-chaining and priority grouping. */
#include "cortex_m.h"

void in_handler(uint32_t exception, uint32_t* frame) {
  report(REG(0xe000e300));
  report(ICSR & 0x9ff);
  if (exception == 17) PEND(1);
  if (exception == 16) PEND(4), ICSR = 1 << 28;
  report(100 + exception);
}

void probe(void) {
  REG(0xe000e400) = 0x00c08040;
  REG(0xe000ed20) = 0x00e00000;
  REG(0xe000e100) = 7;
  PEND(2);
  /* With PRIGROUP 7 all priorities are of one group, so nothing nests. */
  REG(0xe000ed0c) = 0x05fa0700;
  report(REG(0xe000ed0c));
  PEND(2);
}
