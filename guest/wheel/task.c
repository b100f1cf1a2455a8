/* Tasks, and the choice of the one that runs. */
#include "internal.h"

#define TICK_CYCLES 64000

os_task os_tasks[OS_TASKS];
os_task os_idle;
os_task* os_current;
volatile uint32_t os_busy;
volatile uint32_t os_postponed;
static uint32_t sched_locks;

void os_leave(void) {
  const int outranked = sched_locks == 0 && os_ready_first() != os_current;
  os_barrier();
  os_busy = 0;
  if (outranked || os_postponed) os_pend_switch();
}

uint32_t* os_switch(uint32_t* sp) {
  os_postponed = os_busy;
  if (os_busy) return sp;
  os_current->sp = sp;
  os_serve_requests();
  if (sched_locks == 0) os_current = os_ready_first();
  return os_current->sp;
}

/* The scheduler stays locked until os_start. */
void os_init(void) {
  os_current = &os_idle;
  sched_locks = 1;
}

void os_start(void) {
  static uint64_t idle_stack[64];
  *(volatile uint32_t*)0xe000ed20 = 0xc0ff0000;      /* SHPR3: SysTick, and below it PendSV. */
  *(volatile uint32_t*)0xe000e014 = TICK_CYCLES - 1; /* SYST_RVR */
  *(volatile uint32_t*)0xe000e010 = 7;               /* SYST_CSR: count, and interrupt. */
  sched_locks = 0;
  os_become_idle(idle_stack + 64);
}

void os_create(uint32_t id, uint32_t priority, void (*entry)(void), void* stack_top) {
  os_task* task = &os_tasks[id];
  /* As port.S leaves it: r4-r11 and EXC_RETURN, below the frame that the core pushes. */
  uint32_t* sp = (uint32_t*)stack_top - 17;
  sp[8] = 0xfffffffd;             /* Thread mode, PSP, no FP context. */
  sp[15] = (uint32_t)entry & ~1u; /* pc */
  sp[16] = 1u << 24;              /* xPSR, with only the Thumb bit. */
  os_enter();
  task->sp = sp;
  task->id = (uint8_t)id;
  task->base = task->priority = (uint8_t)priority;
  os_ready_add(task);
  os_leave();
}

void os_exit(void) {
  os_enter();
  os_ready_remove(os_current);
  os_current->state = OS_DORMANT;
  os_leave();
}

void os_yield(void) { os_delay(0); }

void os_suspend(uint32_t id) {
  os_task* task = &os_tasks[id];
  os_enter();
  if (task->state == OS_READY) {
    os_ready_remove(task);
    task->state = OS_SUSPENDED;
  } else if (task->state == OS_WAITING) {
    task->suspend_pending = 1;
  }
  os_leave();
}

void os_unsuspend(os_task* task) {
  task->suspend_pending = 0;
  if (task->state == OS_SUSPENDED) os_ready_add(task);
}

void os_resume(uint32_t id) {
  os_enter();
  os_unsuspend(&os_tasks[id]);
  os_leave();
}

void os_set_priority(uint32_t id, uint32_t priority) {
  os_task* task = &os_tasks[id];
  os_enter();
  task->base = (uint8_t)priority;
  os_inherit(task);
  os_leave();
}

void os_sched_lock(void) {
  os_enter();
  ++sched_locks;
  os_leave();
}

void os_sched_unlock(void) {
  os_enter();
  --sched_locks;
  os_leave();
}
