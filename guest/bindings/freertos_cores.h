/* The part of FreeRTOS's binding for several cores. Its ARMv8-M port leaves it to the board to
   start them, and to interrupt one. */
#include "ctxfuzz_cores.h"

#ifndef configCORE_ID_REGISTER
#error "on several cores, the binding serves only the ARMv8-M port of FreeRTOS"
#endif

#define REGISTER(address) (*(volatile uint32_t*)(address))

CF_KEEP(pxCurrentTCBs);

extern volatile uint8_t ucSecondaryCoresReadyFlags[configNUMBER_OF_CORES - 1];
void vPortConfigureInterruptPriorities(void);

/* The doorbell is as urgent as PendSV. */
static void enable_doorbell(void) {
  *(volatile uint8_t*)(0xe000e400 + CF_DOORBELL_LINE) = 0xff;
  REGISTER(0xe000e100) = 1u << CF_DOORBELL_LINE;
}

void vInterruptCore(uint8_t core) { REGISTER(CF_SIO_DOORBELL_SET(core)) = 1; }

void cf_core_interrupt(void) {
  REGISTER(CF_SIO_DOORBELL_IN_CLR) = 1;
  portYIELD_FROM_ISR(pdTRUE);
}

BaseType_t configWAKE_SECONDARY_CORES(void) {
  enable_doorbell();
  cf_release_cores();
  return pdTRUE;
}

/* vStartFirstTask would take the first core's main stack. */
void cf_start_core(uint32_t core) {
  portDISABLE_INTERRUPTS();
  vPortConfigureInterruptPriorities();
  ucSecondaryCoresReadyFlags[core - 1] = pdTRUE;
  enable_doorbell();
  __asm__ volatile("svc %0" : : "i"(portSVC_START_SCHEDULER) : "memory");
}

#if configSUPPORT_STATIC_ALLOCATION && !configKERNEL_PROVIDED_STATIC_MEMORY
__attribute__((weak)) void vApplicationGetPassiveIdleTaskMemory(StaticTask_t** task,
                                                                StackType_t** stack,
                                                                cf_stack_depth* size,
                                                                BaseType_t index) {
  static StaticTask_t own_tasks[configNUMBER_OF_CORES - 1];
  static StackType_t own_stacks[configNUMBER_OF_CORES - 1][256] __attribute__((aligned(8)));
  *task = &own_tasks[index];
  *stack = own_stacks[index];
  *size = 256;
}
#endif

#if configUSE_CORE_AFFINITY
void cf_set_affinity(uint32_t id, uint32_t cores) { vTaskCoreAffinitySet(tasks[id], cores); }
#endif

#if configUSE_TASK_PREEMPTION_DISABLE
void cf_preemption_disable(void) { vTaskPreemptionDisable(NULL); }
void cf_preemption_enable(void) { vTaskPreemptionEnable(NULL); }
#endif
