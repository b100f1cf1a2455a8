/* For prove_test.cc: a cooperative port that finds each task's context through a pointer. STORAGE
   says where the contexts are, and FAULT plants a fault. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { HEAP, ZEROED_HEAP, STACK_TOP, CONSTANT_TABLE, VARIABLE_TABLE };
enum { NONE, TOO_SMALL, SHARED, BOOT_TASK_WRITTEN };

struct context {
  uint32_t r[8], sp, lr;
  uint64_t d[8];
};

#define FOUR(i) &pool[(i) + 3], &pool[(i) + 2], &pool[(i) + 1], &pool[i]
#define TABLE \
  FOUR(4), FOUR(0), FOUR(8), FOUR(12), FOUR(16), FOUR(20), FOUR(24), FOUR(28 - (FAULT == SHARED))

static struct context boot, pool[32];
static struct context* const constant_table[32] = {TABLE};
struct context* variable_table[32] = {TABLE};
static struct context* pointers[32] = {&boot};
static uint8_t is_running[32] = {1};

static struct context* context_of(uint32_t id) {
  if (STORAGE == CONSTANT_TABLE) return constant_table[id];
  return STORAGE == VARIABLE_TABLE ? variable_table[id] : pointers[id];
}

__attribute__((naked, noinline)) static void swap(struct context* from, struct context* to) {
  __asm__(
      "mov r12, sp; stmia r0!, {r4-r12, lr}\n"
#ifdef __ARM_FP
      "vstmia r0, {d8-d15}\n"
#endif
      "ldmia r1!, {r4-r12, lr}\n"
#ifdef __ARM_FP
      "vldmia r1, {d8-d15}\n"
#endif
      "mov sp, r12; bx lr");
}

void ctxInit(uint32_t tid, void (*entry)(void), void* stack_top) {
  volatile const size_t size = FAULT == TOO_SMALL ? 16 : sizeof(struct context);
  char* top = stack_top;
  if (STORAGE == HEAP && pointers[tid] == NULL) pointers[tid] = malloc(size);
  if (STORAGE == ZEROED_HEAP && pointers[tid] == NULL) pointers[tid] = calloc(1, size);
  if (STORAGE == STACK_TOP) pointers[tid] = (struct context*)top - 1, top -= size;
  if (FAULT == SHARED && tid == 9) pointers[tid] = &boot;
  if (STORAGE != ZEROED_HEAP) memset(context_of(tid), 0, sizeof(struct context));
  context_of(tid)->sp = (uint32_t)top;
  context_of(tid)->lr = (uint32_t)entry;
  is_running[tid] = 0;
}

void ctxSwitch(uint32_t oldtid, uint32_t newtid) {
  if (!is_running[oldtid]) __builtin_trap();
  is_running[oldtid] = 0;
  is_running[newtid] = 1;
  if (FAULT == BOOT_TASK_WRITTEN) boot.r[5] = 0;
  swap(context_of(oldtid), context_of(newtid));
}
