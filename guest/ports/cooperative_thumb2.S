/* The cooperative port for Thumb-2 without an FPU. A slot of CtxtPool holds r4-r11, sp and lr. */
#if defined(__thumb2__) && !defined(__ARM_FP)
#include "../harness/asm.h"

    function ctxInit
    ldr r3, =CtxtPool
    add r3, r3, r0, lsl #6
    strd r2, r1, [r3, #32]      /* The first switch "returns" to the entry, on the new stack. */
    bx lr
    end_function ctxInit

    function ctxSwitch
    ldr r3, =CtxtPool
    add r0, r3, r0, lsl #6      /* The old task's slot. */
    add r1, r3, r1, lsl #6      /* The new task's. */
    mov r12, sp                 /* Thumb-2's STM and LDM cannot name sp. */
    stm r0, {r4-r12, lr}
    ldm r1, {r4-r12, lr}
    mov sp, r12
    bx lr
    end_function ctxSwitch

    .bss
    .balign 8
CtxtPool:
    .space 32 * 64
#endif
