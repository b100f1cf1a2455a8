/* The SMP kernel's port for the A and R profiles. Tasks run in System mode, and handlers in
   Supervisor mode, with no nesting. From the top down, a context is CPSR, pc, lr and r0-r12, and
   then the FP registers and FPSCR. */
#if __ARM_ARCH_PROFILE != 'M'
#include "../harness/asm.h"
#include "ctxfuzz_gic.h"
    .arm

#define SUPERVISOR_MODE 0x13
#define SYSTEM_MODE 0x1f
#if defined(__ARM_NEON)
#define FP_REGISTERS_SIZE 256
#else
#define FP_REGISTERS_SIZE 128
#endif

    function contextInit
    mov r3, #0x5f               /* System mode, IRQs on. */
    tst r1, #1
    orrne r3, r3, #0x20         /* The entry's Thumb bit goes to CPSR. */
    bic r1, r1, #1
    stmdb r0, {r1, r3}
    sub r0, r0, #64
#ifdef __ARM_FP
    sub r0, r0, #FP_REGISTERS_SIZE
    mov r1, #0
    str r1, [r0, #-4]!
#endif
    bx lr
    end_function contextInit

    function idleOn
    mov sp, r0
    cpsie i
1:  wfi
    b 1b
    end_function idleOn

    function coreNumber
    mrc p15, 0, r0, c0, c0, 5
    and r0, r0, #3
    bx lr
    end_function coreNumber

    function maskInterrupts
    mrs r0, cpsr
    cpsid i
    bx lr
    end_function maskInterrupts

    function restoreInterrupts
    msr cpsr_c, r0
    bx lr
    end_function restoreInterrupts

    function IRQ_Handler
    sub lr, lr, #4
    srsdb sp!, #SYSTEM_MODE
    cps #SYSTEM_MODE
    push {r0-r12, lr}
#ifdef __ARM_FP
    vpush {d0-d15}
#ifdef __ARM_NEON
    vpush {d16-d31}
#endif
    vmrs r0, fpscr
    push {r0}
#endif
    mov r4, sp
    cps #SUPERVISOR_MODE
    ldr r5, =CF_GIC_CPU_INTERFACE
    ldr r6, [r5, #CF_GICC_IAR]
    ubfx r0, r6, #0, #10
    cmp r0, #16
    bhs 1f
    mov r0, r4                  /* A software interrupt asks for a switch. */
    bl smpSwitch
    mov r4, r0
    b 2f
1:  bl irqServe
2:  str r6, [r5, #CF_GICC_EOIR]
    cps #SYSTEM_MODE
    mov sp, r4
#ifdef __ARM_FP
    pop {r0}
    vmsr fpscr, r0
#ifdef __ARM_NEON
    vpop {d16-d31}
#endif
    vpop {d0-d15}
#endif
    clrex
    pop {r0-r12, lr}
    rfeia sp!
    end_function IRQ_Handler
#endif
