/* The wheel kernel's context switch. */
#if __ARM_ARCH_PROFILE != 'M' || __ARM_ARCH_ISA_THUMB != 2
#error "the wheel kernel needs a Cortex-M3 or later"
#endif
#include "../harness/asm.h"

    function os_become_idle
    msr psp, r0
    movs r0, #2                 /* On to PSP, with no FP context. */
    msr control, r0
    isb
    ldr r0, =0xe000ed04
    mov r1, #0x10000000         /* ICSR.PENDSVSET */
    str r1, [r0]
    dsb
    isb
1:  wfi
    b 1b
    end_function os_become_idle

    function PendSV_Handler
    mrs r0, psp
#ifdef __ARM_FP
    tst lr, #0x10               /* Bit 4 is clear if the task has an FP context. */
    it eq
    vstmdbeq r0!, {s16-s31}
#endif
    stmdb r0!, {r4-r11, lr}
    bl os_switch                /* Trades the old task's sp for the new one's. */
    ldmia r0!, {r4-r11, lr}
#ifdef __ARM_FP
    tst lr, #0x10
    it eq
    vldmiaeq r0!, {s16-s31}
#endif
    msr psp, r0
    bx lr
    end_function PendSV_Handler
