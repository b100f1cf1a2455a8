/* How the host drives tasks. Each task runs the loop of tasks.S: it writes its registers to its
   mailbox, passes cf_step, where the host looks and answers, then loads registers from the mailbox
   and calls the function that it names. Guest loads and stores are cheaper than Unicorn's register
   calls, and a Cortex-M task only gets an FP context by running FP instructions itself. */
#ifndef CTXFUZZ_GUEST_HARNESS_MAILBOX_H_
#define CTXFUZZ_GUEST_HARNESS_MAILBOX_H_

#define CF_DATA_BASE 0x20010000
#define CF_STACKS_BASE 0x20220000

#define CF_MAILBOX_SIZE 256
#define CF_OUT_FPSCR 40
#define CF_FLOAT_USE 44
#define CF_IN_SP 48
#define CF_IN_FPSCR 52
#define CF_IN_CORE 56
#define CF_OUT_DOUBLES 112
#define CF_IN_DOUBLES 176

/* Values of float_use. */
#define CF_FLOAT_NONE 0
#define CF_FLOAT_REGISTERS 1
#define CF_FLOAT_AND_FPSCR 2

/* Interrupt lines, from the least urgent. Only the first two may call the kernel. A Cortex-M
   takes its tick from SysTick instead. */
#define CF_LINE_LOW 0
#define CF_LINE_HIGH 1
#define CF_LINE_URGENT 2
#define CF_LINE_TICK 3
#define CF_LINE_OF_FIRST_TIMER 252 /* Beyond any that the kernel could enable by itself. */

/* Values of mistake. */
#define CF_CREATE_FAILED 1
#define CF_START_RETURNED 2

#ifndef __ASSEMBLER__
#include <stdint.h>

struct cf_mailbox {
  uint32_t result;
  uint32_t out_core[8]; /* r4-r11 */
  uint32_t out_sp;
  uint32_t out_fpscr;
  uint32_t float_use;
  uint32_t in_sp;
  uint32_t in_fpscr;
  uint32_t arguments[4];
  uint32_t in_core[8];
  uint32_t function;
  uint32_t return_address;
  uint64_t out_doubles[8]; /* d8-d15 */
  uint64_t in_doubles[8];
  uint32_t fifth_argument;
  uint32_t unused[3];
};

/* The host fills this in before reset. */
struct cf_first_task {
  int32_t priority;
  uint32_t stack;
  uint32_t size;
  uint32_t mistake; /* The guest sets this if the binding cannot start the kernel. */
};
#endif

#endif
