/* The context switch. The core has already stacked r0-r3, r12, lr, pc and xPSR. */
    .syntax unified
    .thumb
    .text
    .global PendSV_Handler
    .type PendSV_Handler, %function
PendSV_Handler:
    mrs r0, psp
    stmdb r0!, {r4-r11}     /* Save the rest on the old task's stack. */
    bl os_switch            /* Trade its sp for the new task's. */
    ldmia r0!, {r4-r11}
    msr psp, r0
    mvn lr, #2              /* EXC_RETURN 0xfffffffd: thread mode, on PSP. */
    bx lr
    .size PendSV_Handler, . - PendSV_Handler
