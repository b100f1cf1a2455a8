/* How one core interrupts another: by a GIC, by an RP2040's FIFO, or by a doorbell. */
#include "ctxfuzz_gic.h"
#include "port.h"

#if __ARM_ARCH_ISA_THUMB != 1
volatile uint32_t objectLock[2] __attribute__((aligned(8)));
volatile uint32_t schedulerLock[2] __attribute__((aligned(8)));
#endif

#if __ARM_ARCH_PROFILE != 'M'

void chipStartCore(void) {}

void interruptCore(uint32_t core) {
  REGISTER(CF_GIC_DISTRIBUTOR + CF_GICD_SGIR) = 0x10000u << core;
}

#else

#define NVIC_ISER 0xe000e100
#define ICSR 0xe000ed04
#define SHPR3 0xe000ed20
#define PENDSVSET (1u << 28)
#define USES_FIFO (__ARM_ARCH_ISA_THUMB == 1 && SMP_CORES == 2)

void chipStartCore(void) {
  REGISTER(SHPR3) = 0x80ff0000; /* PendSV is the least urgent. */
  REGISTER(NVIC_ISER) = 1u << (USES_FIFO ? CF_RP2040_FIFO_LINE(coreNumber()) : CF_DOORBELL_LINE);
}

void interruptCore(uint32_t core) {
  if (core == coreNumber()) {
    REGISTER(ICSR) = PENDSVSET;
  } else if (USES_FIFO) {
    REGISTER(CF_SIO_FIFO_WR) = 0;
  } else {
    REGISTER(SMP_CORES == 2 ? CF_SIO_DOORBELL_OUT_SET : CF_SIO_DOORBELL_SET(core)) = 1;
  }
}

void onCoreInterrupt(void) {
  if (USES_FIFO) {
    while ((REGISTER(CF_SIO_FIFO_ST) & CF_FIFO_VALID) != 0) (void)REGISTER(CF_SIO_FIFO_RD);
    REGISTER(CF_SIO_FIFO_ST) = 0xff;
  } else {
    REGISTER(CF_SIO_DOORBELL_IN_CLR) = 1;
  }
  REGISTER(ICSR) = PENDSVSET;
}

#endif
