/* The preemptive port for the A and R profiles and ARMv5. Tasks run in System mode, and so do
   handlers, on the task's stack and with IRQs masked. CtxtPool holds each task's sp. From the top
   down, a context is CPSR, pc, lr and r0-r12, then with an FPU d0-d15, d16-d31 and FPSCR. */
#if __ARM_ARCH_PROFILE != 'M'
#include "../harness/asm.h"
    .arm

#define IRQ_MODE 0xd2
#define SVC_MODE 0xd3
#define SYSTEM_MODE 0xdf

#if defined(__ARM_NEON)
#define FLOAT_SIZE (32 * 8 + 4)
#elif defined(__ARM_FP)
#define FLOAT_SIZE (16 * 8 + 4)
#else
#define FLOAT_SIZE 0
#endif

    function ctxInit
    mov r3, #0x5f               /* System mode, IRQs on. */
    tst r1, #1
    orrne r3, r3, #0x20         /* The entry's Thumb bit goes to CPSR. */
    bic r1, r1, #1
    stmdb r2, {r1, r3}
    sub r2, r2, #64 + FLOAT_SIZE
    mov r3, #0
    str r3, [r2]                /* FPSCR, if there is one. */
    ldr r3, =CtxtPool
    str r2, [r3, r0, lsl #2]
    bx lr
    end_function ctxInit

    function ctxStart
    ldr r4, =CtxtPool
    b .Lrestore
    end_function ctxStart

/* Pushes the return address and SPSR of `mode` on the task's stack, and goes to System mode. */
    .macro enter_system_mode mode
#if __ARM_ARCH >= 6
    srsdb sp!, #0x1f
    cps #0x1f
    push {r0-r12, lr}
#else
    msr cpsr_c, #SYSTEM_MODE
    sub sp, sp, #8
    push {r0-r12, lr}
    msr cpsr_c, #\mode
    mov r0, lr
    mrs r1, spsr
    msr cpsr_c, #SYSTEM_MODE
    str r0, [sp, #56]           /* Not STRD, which needs 8-byte alignment here. */
    str r1, [sp, #60]
#endif
    .endm

    function IRQ_Handler
    sub lr, lr, #4              /* An IRQ's lr is one instruction too far. */
    enter_system_mode IRQ_MODE
    mov r5, #1                  /* There are interrupts to serve. */
    b .Lsave
    end_function IRQ_Handler

    function SVC_Handler
    enter_system_mode SVC_MODE
    mov r5, #0
.Lsave:
#ifdef __ARM_FP
    vpush {d0-d15}
#ifdef __ARM_NEON
    vpush {d16-d31}
#endif
    vmrs r0, fpscr
    push {r0}
#endif
    ldr r4, =CtxtPool
    ldr r0, =curtid
    ldr r0, [r0]
    str sp, [r4, r0, lsl #2]
    bic sp, sp, #7              /* C needs 8-byte alignment, and an IRQ can come at any time. */
    cmp r5, #0
    blne irqDispatch
    bl taskSelect               /* The new id comes back in r0. */
.Lrestore:
    ldr sp, [r4, r0, lsl #2]
#ifdef __ARM_FP
    pop {r0}
    vmsr fpscr, r0
#ifdef __ARM_NEON
    vpop {d16-d31}
#endif
    vpop {d0-d15}
#endif
#if __ARM_ARCH >= 6
    clrex                       /* Else the task's STREX could pair with another's LDREX. */
    pop {r0-r12, lr}
    rfeia sp!
#else
    ldr r0, [sp, #56]           /* Only a mode with an SPSR can return. */
    ldr r1, [sp, #60]
    msr cpsr_c, #SVC_MODE
    mov lr, r0
    msr spsr_cxsf, r1
    msr cpsr_c, #SYSTEM_MODE
    pop {r0-r12, lr}
    add sp, sp, #8
    msr cpsr_c, #SVC_MODE
    movs pc, lr
#endif
    end_function SVC_Handler

    .bss
    .balign 4
CtxtPool:
    .space 32 * 4
#endif
