/* Runs a program's main as task 0 of the reference kernel, with SysTick as the tick. */
#include "kernel.h"

#define TICK_INSTRUCTIONS 5000

int main(void);
void cf_boot(void);
void cf_application_ended(void);
void SysTick_Handler(void);

void SysTick_Handler(void) { kernelTick(); }

/* The host stops here. */
__attribute__((noinline)) void cf_application_ended(void) { __builtin_trap(); }

static void firstTask(void) {
  *(volatile uint32_t*)0xe000e014 = TICK_INSTRUCTIONS - 1; /* SYST_RVR */
  *(volatile uint32_t*)0xe000e010 = 7;                     /* SYST_CSR: count, and interrupt. */
  main();
  cf_application_ended();
}

void cf_boot(void) {
  static uint64_t stack[512];
  kernelStart(1, firstTask, stack + 512);
}
