/* The cooperative port for ARM state without an FPU. It also serves Thumb-1 builds for cores that
   have ARM state. A slot of CtxtPool holds r4-r11, sp and lr. */
#if __ARM_ARCH_PROFILE != 'M' && !defined(__thumb2__) && !defined(__ARM_FP)
#include "../harness/asm.h"

    function ctxInit
    ldr r3, =CtxtPool
    add r3, r3, r0, lsl #6
    str r2, [r3, #32]           /* The first switch takes the new stack, */
    str r1, [r3, #36]           /* and "returns" to the entry. */
    bx lr
    end_function ctxInit

    function ctxSwitch
    ldr r3, =CtxtPool
    add r0, r3, r0, lsl #6      /* The old task's slot. */
    add r1, r3, r1, lsl #6      /* The new task's. */
    mov r12, sp                 /* ARMv7 deprecates sp in a register list. */
    stm r0, {r4-r12, lr}
    ldm r1, {r4-r12, lr}
    mov sp, r12
    bx lr                       /* Not `mov pc`: the caller may be Thumb. */
    end_function ctxSwitch

    .bss
    .balign 8
CtxtPool:
    .space 32 * 64
#endif
