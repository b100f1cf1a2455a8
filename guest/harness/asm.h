/* Macros for the project's own assembly. It is Thumb where the build is Thumb-2 or the core knows
   nothing else, and ARM otherwise. */
/* clang-format off */
#if defined(__thumb2__) || __ARM_ARCH_PROFILE == 'M'
#define CF_THUMB 1
#else
#define CF_THUMB 0
#endif
#define CF_THUMB1 (__ARM_ARCH_PROFILE == 'M' && __ARM_ARCH_ISA_THUMB == 1)

    .syntax unified
#if CF_THUMB
    .thumb
#else
    .arm
#endif
    .text

    .macro function name
    .balign 4
    .global \name
    .type \name, %function
\name:
    .endm

    .macro end_function name
    .size \name, . - \name
    .ltorg
    .endm
