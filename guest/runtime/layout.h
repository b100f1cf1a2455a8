/* The memory map of every image. C, assembly and the host all include this file. It is a subset
   of the map of QEMU's MPS2 boards, so that the same image runs there. image.ld repeats it. */
#ifndef CTXFUZZ_GUEST_RUNTIME_LAYOUT_H_
#define CTXFUZZ_GUEST_RUNTIME_LAYOUT_H_

#define CF_CODE_BASE 0x00000000
#define CF_CODE_SIZE 0x00400000
#define CF_RAM_BASE 0x20000000
#define CF_RAM_SIZE 0x00400000
#define CF_SYSTEM_BASE 0xe0000000 /* A Cortex-M's own registers. */

/* GNU ld moves the line tables of the functions that it drops to address 0. Code starts above
   them, so that no instruction gets a dropped function's line. */
#define CF_FIRST_FUNCTION 0x2000

/* External interrupt lines. On a Cortex-M, line n is exception 16 + n. */
#define CF_IRQ_LINES 32

/* To a GIC, line n is the interrupt of this id plus n. */
#define CF_GIC_FIRST_LINE 32

/* Without a GIC, the interrupt controller of the other cores is this one register. Reading it takes
   the lowest pending line, or gives -1. */
#define CF_IRQ_TAKE 0xE000F000

/* Those cores start in System mode. IRQ and Supervisor mode each have a stack of this size at the
   top of RAM. The lower half of the first is that of Undefined mode. */
#define CF_MODE_STACK_SIZE 0x1000

/* Each further core has its stacks this much lower. */
#define CF_CORE_STACKS_SIZE 0x4000

#endif
