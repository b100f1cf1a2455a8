/* The preemptive port for ARMv6-M. CtxtPool holds each task's sp. Below the frame that the core
   pushes lie r8-r11, then r4-r7. */
#if __ARM_ARCH_PROFILE == 'M' && __ARM_ARCH_ISA_THUMB == 1
#include "../harness/asm.h"

    function ctxInit
    subs r2, #64
    subs r1, #1                 /* A stacked pc has no Thumb bit, */
    str r1, [r2, #56]
    ldr r1, =0x01000000         /* since xPSR does. */
    str r1, [r2, #60]
    ldr r3, =CtxtPool
    lsls r0, r0, #2
    str r2, [r3, r0]
    bx lr
    end_function ctxInit

    function ctxStart
    ldr r3, =CtxtPool
    lsls r0, r0, #2
    ldr r0, [r3, r0]
    ldr r1, [r0, #56]           /* Drop the initial context, keeping its pc. */
    adds r0, #64
    msr psp, r0
    movs r0, #2                 /* On to PSP. */
    msr control, r0
    isb
    adds r1, #1
    bx r1
    end_function ctxStart

    function PendSV_Handler
    mrs r0, psp
    subs r0, #32
    ldr r3, =CtxtPool
    ldr r1, =curtid
    ldr r1, [r1]
    lsls r1, r1, #2
    str r0, [r3, r1]
    stm r0!, {r4-r7}
    mov r4, r8                  /* STM reaches only low registers, which are free now. */
    mov r5, r9
    mov r6, r10
    mov r7, r11
    stm r0!, {r4-r7}
    mov r4, r3                  /* CtxtPool and EXC_RETURN outlast the call here. */
    mov r5, lr
    bl taskSelect               /* The new id comes back in r0. */
    mov lr, r5
    lsls r0, r0, #2
    ldr r0, [r4, r0]
    adds r0, #16                /* Back in the opposite order: high registers first. */
    ldm r0!, {r4-r7}
    mov r8, r4
    mov r9, r5
    mov r10, r6
    mov r11, r7
    msr psp, r0
    subs r0, #32
    ldm r0!, {r4-r7}
    bx lr
    end_function PendSV_Handler

    .bss
    .balign 4
CtxtPool:
    .space 32 * 4
#endif
