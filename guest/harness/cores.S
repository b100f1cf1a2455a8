/* How the cores other than the first start. An image for one core drops all this. */
#include "asm.h"
#include "layout.h"

#if __ARM_ARCH_PROFILE == 'M' || __ARM_ARCH >= 7
#if __ARM_ARCH_PROFILE != 'M'
    .arm
#endif
    .section .text.cf_cores, "ax", %progbits
    .weak cf_start_core

    function cf_release_cores
    ldr r0, =cf_cores_released
    str r0, [r0]
    sev
    bx lr
    end_function cf_release_cores

/* As Reset_Handler, with the core's number in r0. */
    function cf_core_reset
    ldr r1, =CF_CORE_STACKS_SIZE
    muls r1, r0, r1
    ldr r2, =cf_stack_top
    subs r2, r2, r1
#if __ARM_ARCH_PROFILE == 'M'
    mov sp, r2
#if __ARM_ARCH_ISA_THUMB > 1
    ldr r1, =0xe000ed88
    mov r2, #0xf00000
    str r2, [r1]
#endif
#else
    msr cpsr_c, #0xd2
    mov sp, r2
    msr cpsr_c, #0xdb
    sub sp, r2, #CF_MODE_STACK_SIZE / 2
    msr cpsr_c, #0xd3
    sub sp, r2, #CF_MODE_STACK_SIZE
    msr cpsr_c, #0xdf
    sub sp, r2, #2 * CF_MODE_STACK_SIZE
    mov r1, #0xf00000
    mcr p15, 0, r1, c1, c0, 2
    mov r1, #0x40000000
    .inst 0xeee81a10 /* vmsr fpexc, r1 */
#endif
    ldr r1, =cf_cores_released
    b 2f
1:  wfe
2:  ldr r2, [r1]
    cmp r2, #0
    beq 1b
    ldr r1, =cf_start_core
    blx r1
    udf #0
    end_function cf_core_reset

    .section .bss.cf_cores, "aw", %nobits
    .balign 4
cf_cores_released:
    .space 4
#endif
