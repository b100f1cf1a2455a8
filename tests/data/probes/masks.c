/* What PRIMASK, BASEPRI and FAULTMASK hold back, and the order in which it comes. */
#include "cortex_m.h"

void in_handler(uint32_t exception, uint32_t* frame) { report(ICSR & 0x144009ff); }

void probe(void) {
  REG(0xe000e400) = 0x00c08040;
  REG(0xe000ed20) = 0x80c00000;
  REG(0xe000e100) = 7;
  WRITE("primask", 1);
  PEND(0xf);
  ICSR = 1 << 28 | 1 << 26;
  report(ICSR & 0x145ff1ff);
  WRITE("primask", 0);
  report(REG(0xe000e200)); /* Line 3 is not enabled. */
  REG(0xe000e280) = 8;
#if __ARM_ARCH_ISA_THUMB > 1
  WRITE("basepri", 0x80);
  PEND(7);
  report(REG(0xe000e200));
  WRITE("basepri_max", 0xc0);
  report(READ("basepri"));
  WRITE("basepri", 0xc0);
  report(REG(0xe000e200));
  WRITE("faultmask", 1);
  WRITE("basepri", 0);
  report(REG(0xe000e200));
  WRITE("faultmask", 0);
#endif
  report(REG(0xe000e200));
}
