/* The cooperative port for cores with an FPU, in ARM or Thumb-2. A slot of CtxtPool holds r4-r11,
   sp, lr, d8-d15 and FPSCR. __ARM_FP is defined for softfp too, which uses these registers. */
#ifdef __ARM_FP
#include "../harness/asm.h"

    function ctxInit
    ldr r3, =CtxtPool
    add r3, r3, r0, lsl #7
    str r2, [r3, #32]           /* The first switch takes the new stack, */
    str r1, [r3, #36]           /* and "returns" to the entry, */
    mov r0, #0
    str r0, [r3, #104]          /* rounding to nearest. */
    bx lr
    end_function ctxInit

    function ctxSwitch
    ldr r3, =CtxtPool
    add r0, r3, r0, lsl #7      /* The old task's slot. */
    add r1, r3, r1, lsl #7      /* The new task's. */
    mov r12, sp
    stm r0!, {r4-r12, lr}
    vstm r0!, {d8-d15}
    vmrs r2, fpscr              /* Each task has its own rounding mode. */
    str r2, [r0]
    ldm r1!, {r4-r12, lr}
    vldm r1!, {d8-d15}
    ldr r2, [r1]
    vmsr fpscr, r2
    mov sp, r12
    bx lr
    end_function ctxSwitch

    .bss
    .balign 8
CtxtPool:
    .space 32 * 128
#endif
