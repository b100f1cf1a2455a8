/* What the cores of a Cortex-M share, for a binding or a port. It is the SIO block of an RP2040 or
   RP2350, as far as a scheduler needs it. Assembly may include this. */
#ifndef CTXFUZZ_CORES_H_
#define CTXFUZZ_CORES_H_

#define CF_SIO 0xd0000000
#define CF_SIO_CPUID 0xd0000000 /* The number of the core that reads it. */

/* Each core writes to the next, and the last to the first. */
#define CF_SIO_FIFO_ST 0xd0000050
#define CF_SIO_FIFO_WR 0xd0000054
#define CF_SIO_FIFO_RD 0xd0000058
#define CF_FIFO_VALID 1
#define CF_FIFO_READY 2

/* A read that gives other than 0 has taken the lock, and a write releases it. */
#define CF_SIO_SPINLOCK_ST 0xd000005c
#define CF_SIO_SPINLOCK(n) (0xd0000100 + 4 * (n))
#define CF_SPINLOCKS 32

/* OUT is the next core's, and IN one's own. */
#define CF_SIO_DOORBELL_OUT_SET 0xd0000180
#define CF_SIO_DOORBELL_OUT_CLR 0xd0000184
#define CF_SIO_DOORBELL_IN_SET 0xd0000188
#define CF_SIO_DOORBELL_IN_CLR 0xd000018c
/* Neither chip has more than two cores, or this register, which rings any core's doorbell. */
#define CF_SIO_DOORBELL_SET(core) (0xd0000f00 + 4 * (core))

/* Interrupt lines. Each enters the binding's cf_core_interrupt. */
#define CF_RP2040_FIFO_LINE(core) (15 + (core) % 2) /* On ARMv6-M. */
#define CF_RP2350_FIFO_LINE 25
#define CF_DOORBELL_LINE 26

#endif
