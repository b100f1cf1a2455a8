/* The cooperative port for ARMv6-M. A slot of CtxtPool holds r4-r11, sp and lr. */
#if __ARM_ARCH_PROFILE == 'M' && __ARM_ARCH_ISA_THUMB == 1
#include "../harness/asm.h"

    function ctxInit
    ldr r3, =CtxtPool
    lsls r0, r0, #6
    adds r3, r3, r0
    str r2, [r3, #32]           /* The first switch takes the new stack, */
    str r1, [r3, #36]           /* and "returns" to the entry. */
    bx lr
    end_function ctxInit

    function ctxSwitch
    ldr r3, =CtxtPool
    lsls r0, r0, #6
    adds r0, r0, r3             /* The old task's slot. */
    lsls r1, r1, #6
    adds r1, r1, r3             /* The new task's. */
    stm r0!, {r4-r7}
    mov r2, r8                  /* STM reaches only low registers, which are free now. */
    mov r3, r9
    mov r4, r10
    mov r5, r11
    mov r6, sp
    mov r7, lr
    stm r0!, {r2-r7}
    adds r1, #16                /* Back in the opposite order: high registers first. */
    ldm r1!, {r2-r7}
    mov r8, r2
    mov r9, r3
    mov r10, r4
    mov r11, r5
    mov sp, r6
    mov lr, r7
    subs r1, #40
    ldm r1!, {r4-r7}
    bx lr
    end_function ctxSwitch

    .bss
    .balign 8
CtxtPool:
    .space 32 * 64
#endif
