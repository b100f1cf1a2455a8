/* Runs a program as a task of the reference kernel, next to a task that only spoils registers. The
   program is compiled with -Dmain=cf_program_main. On a cooperative port it is also compiled with
   -finstrument-functions, and so yields on entering and leaving each function. On a preemptive one
   the host raises a tick every few instructions. */
#include <stdint.h>
#include <stdlib.h>

#include "../kernel/kernel.h"
#include "../runtime/layout.h"

enum { kPriority = 1, kProgramStack = 0x80000, kSpoilerStack = 0x800 };

int cf_program_main(void);
void cf_spoiler(void);

static uint64_t program_stack[kProgramStack / 8];
static uint64_t spoiler_stack[kSpoilerStack / 8];

void cf_program_task(void) {
  taskCreate(1, kPriority, cf_spoiler, spoiler_stack + kSpoilerStack / 8);
  exit(cf_program_main());
}

#if !KERNEL_PREEMPTIVE

void __cyg_profile_func_enter(void *function, void *caller) { taskYield(); }
void __cyg_profile_func_exit(void *function, void *caller) { taskYield(); }

#elif __ARM_ARCH_PROFILE == 'M'

void SysTick_Handler(void) { kernelTick(); }

#else

extern uint32_t handlerDepth;

void irqDispatch(void) {
  ++handlerDepth;
  while (*(volatile int32_t *)CF_IRQ_TAKE >= 0) kernelTick();
  --handlerDepth;
}

#endif

int main(void) {
  kernelStart(kPriority, cf_program_task, program_stack + kProgramStack / 8);
  return 1;
}
