/* Frames on both stacks, with and without padding, and from unprivileged code. */
#include "cortex_m.h"

void in_handler(uint32_t exception, uint32_t* frame) {
  report(frame[0]);
  frame[0] += 1;
  if (frame[0] == 42) WRITE("control", 0); /* Semihosting needs privilege. */
}

static void call(void) {
  register uint32_t r0 __asm__("r0") = 40;
  __asm__ volatile("svc 0\n\tsub sp, #4\n\tsvc 0\n\tadd sp, #4" : "+r"(r0) : : "memory");
  report(r0);
  report(READ("control"));
}

void probe(void) {
  call();
  __asm__ volatile("mov r0, sp\n\tmsr psp, r0\n\tmovs r0, #2\n\tmsr control, r0\n\tisb" ::: "r0");
  WRITE("msp", 0x20001000);
  call();
#if __ARM_ARCH_ISA_THUMB > 1
  {
    /* An exception closes the exclusive monitor, and SVC may sit in an IT block. */
    static uint32_t word;
    uint32_t failed;
    __asm__ volatile("ldrex r0, [%1]\n\tsvc 0\n\tstrex %0, r0, [%1]" : "=&r"(failed) : "r"(&word) : "r0");
    report(failed);
    __asm__ volatile("movs r0, #0\n\titte eq\n\tsvceq 0\n\tmoveq %0, #5\n\tmovne %0, #6" : "=r"(failed) : : "r0", "cc");
    report(failed);
  }
  WRITE("control", 3);
  call();
#endif
}
