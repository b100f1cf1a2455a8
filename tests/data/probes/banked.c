/* SVC with banked modes: the saved state, the banks, and the exclusive monitor. */
#include "probe.h"

__attribute__((used, target("arm"))) void entered(uint32_t lr, uint32_t sp) {
  report(lr);
  report(sp);
  report(READ("spsr") & 0x0600fcbf);
  report(READ("cpsr") & 0xbf);
}

__attribute__((naked, target("arm"))) void SVC_Handler(void) {
  __asm__ volatile("push {r0-r3, r12, lr}\n\tmov r0, lr\n\tmov r1, sp\n\tbl entered\n\t"
                   "ldm sp!, {r0-r3, r12, pc}^");
}

void probe(void) {
  uint32_t value = 0;
  __asm__ volatile("svc 1" : : : "memory");
#if __ARM_ARCH >= 7
  static uint32_t word;
  __asm__ volatile("ldrex r0, [%1]\n\tsvc 1\n\tstrex %0, r0, [%1]" : "=&r"(value) : "r"(&word) : "r0");
  report(value);
  __asm__ volatile("movs r0, #0\n\titte eq\n\tsvceq 1\n\tmoveq %0, #5\n\tmovne %0, #6" : "=r"(value) : : "r0", "cc");
#endif
  report(value);
}
