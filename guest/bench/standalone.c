/* Lets a harness image run with no host, as it must on QEMU: two tasks with FP contexts yield to
   each other SWITCHES times. Under ctxfuzz, which fills in cf_first_task, this changes nothing. */
#include "mailbox.h"

extern volatile struct cf_mailbox cf_mailboxes[];
extern volatile struct cf_first_task cf_first_task;
void cf_task_0(void);
void cf_task_1(void);
void __real_cf_boot(void);

#define STACK_SIZE 4096

static void cf_yield_or_exit(void) {
  static uint32_t count;
  if (++count == SWITCHES) {
    /* Semihosting's SYS_EXIT, with ADP_Stopped_ApplicationExit. */
    __asm__ volatile("movs r0, #0x18\n\tldr r1, =0x20026\n\tbkpt 0xab");
  }
  cf_yield();
}

static void create_partner(void) {
  cf_mailboxes[0].function = (uint32_t)cf_yield_or_exit;
  cf_create(1, 0, cf_task_1, (void*)(CF_STACKS_BASE + STACK_SIZE), STACK_SIZE);
}

static void prepare(int id, void (*entry)(void), void (*function)(void)) {
  cf_mailboxes[id].float_use = CF_FLOAT_AND_FPSCR;
  cf_mailboxes[id].in_sp = CF_STACKS_BASE + (id + 1) * STACK_SIZE - 8;
  cf_mailboxes[id].function = (uint32_t)function;
  cf_mailboxes[id].return_address = (uint32_t)entry;
}

void __wrap_cf_boot(void) {
  if (cf_first_task.size == 0) {
    cf_first_task.stack = CF_STACKS_BASE;
    cf_first_task.size = STACK_SIZE;
    prepare(0, cf_task_0, create_partner);
    prepare(1, cf_task_1, cf_yield_or_exit);
  }
  __real_cf_boot();
}
