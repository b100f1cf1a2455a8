/* The preemptive port for ARMv7-M and ARMv8-M. CtxtPool holds each task's sp. Below the frame that
   the core pushes lie s16-s31, if the task has an FP context, then EXC_RETURN and r4-r11. */
#if __ARM_ARCH_PROFILE == 'M' && __ARM_ARCH_ISA_THUMB == 2
#include "../harness/asm.h"

    function ctxInit
    mov r3, #0x01000000         /* xPSR, with only the Thumb bit. */
    bic r1, r1, #1
    strd r1, r3, [r2, #-8]
    mvn r3, #2                  /* EXC_RETURN 0xfffffffd: thread mode, PSP, no FP context. */
    str r3, [r2, #-36]
    sub r2, r2, #68
    ldr r3, =CtxtPool
    str r2, [r3, r0, lsl #2]
    bx lr
    end_function ctxInit

    function ctxStart
    ldr r3, =CtxtPool
    ldr r0, [r3, r0, lsl #2]
    add r0, r0, #68             /* Drop the initial context, keeping its pc. */
    ldr r1, [r0, #-8]
    msr psp, r0
    movs r0, #2                 /* On to PSP, with no FP context. */
    msr control, r0
    isb
    orr r1, r1, #1
    bx r1
    end_function ctxStart

    function PendSV_Handler
    mrs r0, psp
#ifdef __ARM_FP
    tst lr, #0x10               /* Bit 4 is clear if the task has an FP context. */
    it eq
    vstmdbeq r0!, {s16-s31}     /* This also makes the core fill in s0-s15. */
#endif
    stmdb r0!, {r4-r11, lr}
    ldr r4, =CtxtPool
    ldr r1, =curtid
    ldr r1, [r1]
    str r0, [r4, r1, lsl #2]
    bl taskSelect               /* The new id comes back in r0. */
    ldr r0, [r4, r0, lsl #2]
    ldmia r0!, {r4-r11, lr}
#ifdef __ARM_FP
    tst lr, #0x10
    it eq
    vldmiaeq r0!, {s16-s31}
#endif
    msr psp, r0
    bx lr
    end_function PendSV_Handler

    .bss
    .balign 4
CtxtPool:
    .space 32 * 4
#endif
