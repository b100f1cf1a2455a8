/* What the SMP kernel needs of a core and of its chip. */
#ifndef CTXFUZZ_GUEST_SMP_PORT_H_
#define CTXFUZZ_GUEST_SMP_PORT_H_

#include <stdint.h>

#include "ctxfuzz_cores.h"

#define REGISTER(address) (*(volatile uint32_t*)(address))

/* ARMv6-M has no LDREX. */
#if __ARM_ARCH_ISA_THUMB == 1
#define OBJECT_LOCK (&REGISTER(CF_SIO_SPINLOCK(0)))
#define SCHEDULER_LOCK (&REGISTER(CF_SIO_SPINLOCK(1)))
#else
extern volatile uint32_t objectLock[2], schedulerLock[2]; /* Each has a doubleword of its own. */
#define OBJECT_LOCK objectLock
#define SCHEDULER_LOCK schedulerLock
#endif

/* In assembly. A context lies on its task's stack, and is known by its lowest address. */
uint32_t* contextInit(void* top, void (*entry)(void));
void idleOn(void* top);
uint32_t coreNumber(void);
uint32_t maskInterrupts(void);
void restoreInterrupts(uint32_t masks);
void spinLock(volatile uint32_t* lock);
void spinUnlock(volatile uint32_t* lock);

/* chip.c */
void chipStartCore(void);
void interruptCore(uint32_t core); /* It is to call smpSwitch, once it is unmasked. */
void onCoreInterrupt(void);

/* For the port to call, on a stack of the core's own. Returns the context to go on with. */
uint32_t* smpSwitch(uint32_t* saved);

#endif
