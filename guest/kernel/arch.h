/* Critical sections and the request for a switch, for each kind of core. */
#ifndef CTXFUZZ_GUEST_KERNEL_ARCH_H_
#define CTXFUZZ_GUEST_KERNEL_ARCH_H_

#include "kernel.h"

#if !KERNEL_PREEMPTIVE

static inline uint32_t criticalEnter(void) { return 0; }
static inline void criticalLeave(uint32_t saved) { (void)saved; }

#elif __ARM_ARCH_PROFILE == 'M'

#if __ARM_ARCH_ISA_THUMB == 1
static inline uint32_t criticalEnter(void) {
  uint32_t saved;
  __asm__ volatile("mrs %0, primask\n\tcpsid i" : "=r"(saved) : : "memory");
  return saved;
}
static inline void criticalLeave(uint32_t saved) {
  __asm__ volatile("msr primask, %0\n\tisb" : : "r"(saved) : "memory");
}
#else
static inline uint32_t criticalEnter(void) {
  uint32_t saved;
  __asm__ volatile("mrs %0, basepri" : "=r"(saved));
  __asm__ volatile("msr basepri_max, %0" : : "r"(KERNEL_CEILING) : "memory");
  return saved;
}
static inline void criticalLeave(uint32_t saved) {
  __asm__ volatile("msr basepri, %0\n\tisb" : : "r"(saved) : "memory");
}
#endif

/* Pends PendSV, which runs once the critical section and all other handlers have ended. */
static inline void archRequestSwitch(void) { *(volatile uint32_t*)0xe000ed04 = 1u << 28; }

#else

/* In arch.S, since Thumb-1 cannot reach CPSR. */
uint32_t criticalEnter(void);
void criticalLeave(uint32_t saved);
void archRequestSwitch(void);

#endif

void archIdle(void);
void archRunOnStack(void (*entry)(void), void* stack_top);

#endif
