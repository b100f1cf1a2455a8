/* A GIC for a binding whose kernel does not say where its own is. Assembly may include this. */
#ifndef CTXFUZZ_GIC_H_
#define CTXFUZZ_GIC_H_

/* These are the addresses on QEMU's xilinx-zynq-a9 too. */
#define CF_GIC_DISTRIBUTOR 0xf8f01000
#define CF_GIC_CPU_INTERFACE 0xf8f00100

#define CF_GICD_ISENABLER 0x100
#define CF_GICD_ICENABLER 0x180
#define CF_GICD_SGIR 0xf00
#define CF_GICC_PMR 0x04
#define CF_GICC_IAR 0x0c
#define CF_GICC_EOIR 0x10

/* ctxfuzz raises four interrupts, of which the last is the tick. */
#define CF_FIRST_INTERRUPT 32
#define CF_TICK_INTERRUPT 35

/* For a binding that names no GIC. Reading this takes a pending interrupt, and gives its id less
   CF_FIRST_INTERRUPT, or -1. */
#define CF_TAKE_INTERRUPT 0xe000f000

/* The bits of cf_handle_interrupt's second argument. */
#define CF_NESTS 1       /* Unmask IRQs meanwhile. The core must not be in IRQ mode. */
#define CF_MAY_USE_FPU 2 /* The port has saved the FP registers that a call may overwrite. */

#endif
