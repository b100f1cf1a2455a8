/* The SMP kernel's port for a Cortex-M. Below the frame that the core pushes lie s16-s31, if the
   task has an FP context, then EXC_RETURN and r4-r11. */
#if __ARM_ARCH_PROFILE == 'M'
#include "../harness/asm.h"
#include "ctxfuzz_cores.h"

    function contextInit
    subs r0, #68
    subs r1, #1                 /* A stacked pc has no Thumb bit, */
    str r1, [r0, #60]
    ldr r1, =0x01000000         /* since xPSR does. */
    str r1, [r0, #64]
    ldr r1, =0xfffffffd         /* Thread mode, PSP, no FP context. */
    str r1, [r0, #32]
    bx lr
    end_function contextInit

    function idleOn
    msr psp, r0
    movs r0, #2
    msr control, r0
    isb
    cpsie i
1:  wfi
    b 1b
    end_function idleOn

    function coreNumber
    ldr r0, =CF_SIO_CPUID
    ldr r0, [r0]
    bx lr
    end_function coreNumber

    function maskInterrupts
    mrs r0, primask
    cpsid i
    bx lr
    end_function maskInterrupts

    function restoreInterrupts
    msr primask, r0
    isb
    bx lr
    end_function restoreInterrupts

    function PendSV_Handler
    mrs r0, psp
#if CF_THUMB1
    subs r0, #36
    stm r0!, {r4-r7}
    mov r3, r8
    mov r4, r9
    mov r5, r10
    mov r6, r11
    mov r7, lr
    stm r0!, {r3-r7}
    subs r0, #36
    bl smpSwitch
    adds r0, #16
    ldm r0!, {r3-r7}
    mov r8, r3
    mov r9, r4
    mov r10, r5
    mov r11, r6
    mov lr, r7
    msr psp, r0
    subs r0, #36
    ldm r0!, {r4-r7}
#else
#ifdef __ARM_FP
    tst lr, #0x10
    it eq
    vstmdbeq r0!, {s16-s31}     /* This also makes the core fill in s0-s15. */
#endif
    stmdb r0!, {r4-r11, lr}
    bl smpSwitch
    ldmia r0!, {r4-r11, lr}
#ifdef __ARM_FP
    tst lr, #0x10
    it eq
    vldmiaeq r0!, {s16-s31}
#endif
    msr psp, r0
#endif
    bx lr
    end_function PendSV_Handler
#endif
