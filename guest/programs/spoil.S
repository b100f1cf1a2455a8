/* A task that yields for ever, with rubbish in every register. */
#include "../harness/asm.h"

    function cf_spoiler
    ldr r0, =0xbad30000
    .irp n, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12
    adds r0, #1
    mov r\n, r0
    .endr
#ifdef __ARM_FP
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    vmov d\n, r0, r1
    .endr
#endif
#ifdef __ARM_NEON
    .irp n, 8, 9, 10, 11, 12, 13, 14, 15
    vdup.32 q\n, r0
    .endr
#endif
    bl taskYield
    b cf_spoiler
    end_function cf_spoiler
