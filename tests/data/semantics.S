/* For semantics_test.cc: the instructions that need a prepared state. r0 and r1 point to memory, and
   the other registers are random. A program's name ends in how many instructions it runs. */
    .syntax unified
#define M_PROFILE (__ARM_ARCH_PROFILE == 'M')
#define THUMB2 (__ARM_ARCH_ISA_THUMB > 1)

    .macro program name
    .balign 4
    .type \name, %function
\name:
    .endm

    .section .cf_vectors, "ax"
    .global vectors, Reset_Handler, prologue_length
vectors:
#if M_PROFILE
    .word 0x20100000, Reset_Handler
    .space 36
    .word svc_handler
    .thumb
#else
    .arm
    b Reset_Handler
    nop
    ldr pc, =svc_handler
    .ltorg
#endif

    .text
    program Reset_Handler
#if !M_PROFILE
    msr cpsr_c, #0xdf
#else
    nop
#endif
#if defined(__ARM_FEATURE_SIMD32)
    msr APSR_nzcvqg, r0
#else
    msr APSR_nzcvq, r0
#endif
#ifdef __ARM_FP
    mov r3, #0xf00000           /* CPACR, and FPEXC. */
#if M_PROFILE
    ldr r4, =0xe000ed88
    str r3, [r4]
    isb
    isb
#else
    mcr p15, 0, r3, c1, c0, 2
    isb
    mov r3, #0x40000000
    vmsr fpexc, r3
#endif
    vmsr fpscr, r2
    .set prologue_length, 9
#else
    .set prologue_length, 3
#endif
    bx r1
    .ltorg

#if M_PROFILE
    program svc_handler
    mrs r4, ipsr
    movs r2, #1
#ifdef __ARM_FP
    vmov s3, r5
#else
    nop
#endif
    bx lr

    program program_svc_6
    svc 0
    nop
    program program_svc_on_padded_psp_11
    subs r0, #4
    msr psp, r0
    movs r4, #2
    msr control, r4
    isb
    svc 0
    mrs r5, psp
    program program_masks_7
    msr primask, r2
    mrs r3, primask
    cpsid i
    mrs r4, primask
    cpsie i
    mrs r5, primask
    mrs r6, apsr
    program program_stacks_6
    msr psp, r1
    msr msp, r0
    mrs r2, psp
    mrs r3, msp
    msr APSR_nzcvq, r4
    dsb
#if THUMB2
    program program_basepri_8
    msr basepri, r2
    mrs r3, basepri
    msr basepri_max, r4
    mrs r5, basepri
    cpsid f
    mrs r6, faultmask
    msr faultmask, r7
    mrs r8, faultmask
#endif
#if __ARM_ARCH >= 8
    program program_limit_2
    msr psplim, r2
    mrs r3, psplim
#endif

#else
#if __ARM_ARCH < 6
#define A_BIT 0x100 /* Unicorn's ARM926 has this bit of ARMv6. */
#else
#define A_BIT 0
#endif
    .macro read_psr register, psr
    mrs \register, \psr
    bic \register, \register, #A_BIT
    .endm

    program svc_handler
    read_psr r4, spsr
    mov sp, r0
    push {r2, lr}
    ldm sp!, {r3, pc}^

    program program_svc_7
    svc 0
    nop
    program program_banked_14
    msr cpsr_c, #0xd2
    mov sp, r0
    mov lr, r2
    stmdb sp, {r3, sp, lr}^
    ldmib r0, {r4, lr}^
    bic r5, r5, #0x00f00000
    msr spsr_fsc, r5
    msr cpsr_f, r6
    read_psr r7, cpsr
    msr spsr_fsxc, #0x5f
    adr lr, 1f + 4
    subs pc, lr, #4
1:  clz r8, r9
#if THUMB2
    program program_return_state_15
    cpsid if, #0x13
    mrs r2, cpsr
    orr r2, r2, #0x2c
    msr spsr_fsxc, r2
    adr lr, 1f
    srsdb sp!, #0x1f
    cps #0x1f
    rfeia sp!
    .thumb
1:  svc 0
    cpsie f
    program program_thumb_return_8
    mrs r2, cpsr
    cps #0x13
    msr spsr_fsxc, r2
    adr lr, 1f
    mrs r3, spsr
    subs pc, lr, #0
    .arm
    .balign 4
1:  blx 2f
    .thumb
2:  msr cpsr_fs, r4
#endif
#endif

#if THUMB2
    .thumb
    program program_it_10
    itete mi
    addmi r2, r3
    subpl r2, r4
    strmi r2, [r0]
    cmppl r3, r4
    itt hi
    lslhi r5, r6, #3
    movhi r6, #1
    clz r7, r8
    clz r9, r10
    program program_exclusive_7
    ldrex r2, [r0]
    strex r3, r4, [r0]
    ldrex r5, [r1]
    clrex
    strex r6, r7, [r1]
    dmb
    nop
#endif
#if THUMB2
    program program_preload_3
    pld [r2, #4]
    pld [r3, #-4]
    pld [r4, r5]
#endif
#if !M_PROFILE
    .arm
    program program_preload_in_arm_2
    pld [r2, #-4]
    pld [r3, r4]
#endif
#if THUMB2
    .thumb
#endif
#ifdef __ARM_FP
    program program_fpscr_4
    vmrs r3, fpscr
    vmrs APSR_nzcv, fpscr
    bic r2, r2, #0x00370000
    vmsr fpscr, r2
#endif
    .space 8
