/* Workloads: calls that leave the kernel alone and fill the state that a call does not preserve,
   so that an interrupt has something to lose. Their four arguments differ from step to step. */
#include "asm.h"

/* Straight-line sequences call this between operations, with a result in r12. */
    function cf_mark
    bx lr
    end_function cf_mark

    function cf_nothing
    bx lr
    end_function cf_nothing

#ifdef __ARM_FP
/* The scratch FP registers and FPSCR's flags, then all that cf_work does. */
    function cf_work_float
    .irp n, 0,1,2,3,4,5,6,7
    vmov d\n, r0, r1
    add r0, r0, r2
    .endr
#ifdef __ARM_NEON
    .irp n, 16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    vmov d\n, r0, r1
    add r0, r0, r2
    .endr
#endif
    vcmp.f32 s0, s2
    b cf_work
    end_function cf_work_float
#endif

    .macro work
    push {r4, lr}
    /* r12 and lr. */
    adds r3, r3, r0
    mov r12, r3
    adds r3, r3, r1
    mov lr, r3
    adds r3, r3, r2
    /* NZCV, with Q and GE where the core has them. */
#if CF_THUMB1
    msr APSR_nzcvq, r0
    adcs r1, r2
    sbcs r2, r3
    rors r3, r1
#else
#ifdef __ARM_FEATURE_SIMD32
    msr APSR_nzcvqg, r0
    sel r1, r1, r2
#else
    msr APSR_nzcvq, r0
#endif
    /* IT blocks with every mix of executed and skipped instructions. ARM state ignores the ITs. */
    itete eq
    addeq r1, r1, r2
    eorne r2, r2, r3
    addeq r3, r3, #0x100
    subne r1, r1, r3
    ittee cs
    addcs r2, r2, r1
    eorcs r3, r3, r1
    addcc r1, r1, #3
    subcc r2, r2, r1
    itt mi
    addmi r1, r1, r3
    cmpmi r1, r2
    adc r2, r2, r3
#endif
    pop {r4, pc}
    .endm

    function cf_work
    work
    end_function cf_work

#if __ARM_ARCH_PROFILE != 'M'
/* Work in the instruction set that the build does not use, with the FIQ mask turned round. */
    .macro turn_fiq_mask
    mrs r4, cpsr
    eor r4, r4, #0x40
    msr cpsr_c, r4
    .endm

    .arm
    function cf_work_other_state
    push {r4, lr}
    turn_fiq_mask
    ldr r12, =cf_work_other_set
    blx r12
    turn_fiq_mask
    pop {r4, pc}
    end_function cf_work_other_state

#if !CF_THUMB
    .thumb
#endif
    function cf_work_other_set
#if __ARM_ARCH_ISA_THUMB > 1
    work
#else
    adds r3, r3, r0
    adcs r1, r2
    sbcs r2, r3
    rors r3, r1
    bx lr
#endif
    end_function cf_work_other_set
#if CF_THUMB
    .thumb
#else
    .arm
#endif
#endif

#if __ARM_FEATURE_LDREX & 4
/* Adds 1 to a shared counter and returns the sum. If two tasks get the same, an update was lost. */
    function cf_increment
    ldr r1, =cf_counter
1:  ldrex r0, [r1]
    .global cf_exclusive_begin, cf_exclusive_end
cf_exclusive_begin:
    add r0, r0, #1
    strex r2, r0, [r1]
cf_exclusive_end:
    cmp r2, #0
    bne 1b
    ldrex r2, [r1] /* Leave the monitor open, as a compare-and-swap that fails does. */
    bx lr
    end_function cf_increment

    .bss
    .balign 4
cf_counter:
    .space 4
#endif
