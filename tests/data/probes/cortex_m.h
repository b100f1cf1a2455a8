/* Every handler reports where and how it was entered, then runs `in_handler`. */
#include "probe.h"

#define ICSR REG(0xe000ed04)
#define PEND(lines) (REG(0xe000e200) = (lines), SYNC())
#define SYNC() ({ __asm__ volatile("dsb\n\tisb" : : : "memory"); })

void in_handler(uint32_t exception, uint32_t* frame);

__attribute__((used)) void entered(uint32_t exc_return, uint32_t msp) {
  uint32_t* frame = (uint32_t*)((exc_return & 4) != 0 ? READ("psp") : msp);
  report(READ("ipsr"));
  report(exc_return);
  report((uint32_t)frame);
  report(frame[6]);
  report(frame[7] & 0x0fffffff);
  report(READ("control"));
  in_handler(READ("ipsr"), frame);
}

#define HANDLER(name)                       \
  __attribute__((naked)) void name(void) {  \
    __asm__ volatile("mov r0, lr\n\tmov r1, sp\n\tb entered"); \
  }
HANDLER(SVC_Handler)
HANDLER(PendSV_Handler)
HANDLER(SysTick_Handler)
HANDLER(IRQ_Handler)
