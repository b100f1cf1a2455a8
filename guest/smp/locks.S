/* Spin locks: those of an RP2040 on ARMv6-M, and otherwise words in memory. */
#include "../harness/asm.h"

#if CF_THUMB1

    function spinLock
1:  ldr r1, [r0]
    cmp r1, #0
    beq 1b
    dmb
    bx lr
    end_function spinLock

    function spinUnlock
    dmb
    str r0, [r0]
    bx lr
    end_function spinUnlock

#else

    function spinLock
    mov r2, #1
1:  ldrex r1, [r0]
    cmp r1, #0
    bne 2f
    strex r1, r2, [r0]
    cmp r1, #0
    bne 1b
    dmb
    bx lr
2:  clrex
    wfe
    b 1b
    end_function spinLock

    function spinUnlock
    mov r1, #0
    dmb
    str r1, [r0]
    dsb
    sev
    bx lr
    end_function spinUnlock

#endif
