/* The scheduler and the semaphores. One bug is left in on purpose: see docs/start/tutorial.md. */
#include <stddef.h>

#include "minirtos.h"

#define SCB_ICSR (*(volatile uint32_t *)0xe000ed04)
#define SCB_SHPR3 (*(volatile uint32_t *)0xe000ed20)
#define SYST_CSR (*(volatile uint32_t *)0xe000e010)
#define SYST_RVR (*(volatile uint32_t *)0xe000e014)

enum state { UNUSED, READY, WAITING };

struct task {
  uint32_t *sp; /* While it is switched out. */
  enum state state;
  int priority;
  uint32_t ticks_left; /* While it waits. */
  os_sem *awaited;     /* Null in a delay. */
  bool got_it;         /* Whether the wait ended with the semaphore. */
};

#define SLOTS (OS_MAX_TASKS + 1) /* The last is the idle task. */
static struct task tasks[SLOTS];
static struct task *current;
static uint64_t idle_stack[32];

static uint32_t lock(void) {
  uint32_t was;
  __asm__ volatile("mrs %0, primask\n cpsid i" : "=r"(was) : : "memory");
  return was;
}

static void unlock(uint32_t was) { __asm__ volatile("msr primask, %0\n isb" : : "r"(was) : "memory"); }

/* Pends PendSV, which switches tasks as soon as interrupts are unmasked. */
static void reschedule(void) {
  if (current != NULL) SCB_ICSR = 1u << 28;
}

/* PendSV_Handler gives the old task's sp, and gets the new one's. Equals take turns. */
__attribute__((used)) uint32_t *os_switch(uint32_t *sp) {
  const uint32_t was = lock();
  const size_t last = current != NULL ? (size_t)(current - tasks) : 0;
  if (current != NULL) current->sp = sp;
  current = &tasks[OS_MAX_TASKS];
  for (size_t i = 1; i <= SLOTS; ++i) {
    struct task *task = &tasks[(last + i) % SLOTS];
    if (task->state == READY && task->priority > current->priority) current = task;
  }
  unlock(was);
  return current->sp;
}

/* These two need interrupts masked. */
static void block(os_sem *sem, uint32_t ticks) {
  current->state = WAITING;
  current->awaited = sem;
  current->ticks_left = ticks;
  reschedule();
}

static void wake(struct task *task, bool got_it) {
  task->state = READY;
  task->got_it = got_it;
  if (current != NULL && task->priority > current->priority) reschedule();
}

void os_create(uint32_t id, int priority, void (*entry)(void), void *stack, uint32_t size) {
  /* As if it had been switched out: r4-r11, then the eight words that the core stacks. */
  uint32_t *sp = (uint32_t *)(((uintptr_t)stack + size) & ~7u) - 16;
  sp[14] = (uint32_t)entry & ~1u; /* pc */
  sp[15] = 1u << 24;              /* xPSR, with the Thumb bit. */
  const uint32_t was = lock();
  tasks[id].sp = sp;
  tasks[id].priority = priority;
  wake(&tasks[id], false);
  unlock(was);
}

static void idle(void) {
  for (;;) __asm__ volatile("wfi");
}

void os_start(void) {
  static uint64_t boot_stack[4]; /* The first switch saves registers here, never to be used. */
  os_create(OS_MAX_TASKS, 0, idle, idle_stack, sizeof idle_stack);
  __asm__ volatile("msr psp, %0" : : "r"(boot_stack + 4));
  SCB_SHPR3 = 0xffff0000; /* PendSV and SysTick are the least urgent exceptions. */
  SYST_RVR = 8000 - 1;    /* 1 ms at 8 MHz. */
  SYST_CSR = 7;
  SCB_ICSR = 1u << 28;
  unlock(0);
}

void os_yield(void) {
  const uint32_t was = lock();
  reschedule();
  unlock(was);
}

void os_delay(uint32_t ticks) {
  const uint32_t was = lock();
  if (ticks != 0) block(NULL, ticks);
  unlock(was);
}

void SysTick_Handler(void) {
  const uint32_t was = lock();
  for (struct task *task = tasks; task < tasks + OS_MAX_TASKS; ++task) {
    if (task->state != WAITING || task->ticks_left == OS_FOREVER) continue;
    if (--task->ticks_left == 0) wake(task, false);
  }
  unlock(was);
}

static bool try_take(os_sem *sem) {
  const uint32_t was = lock();
  const bool available = sem->count > 0;
  if (available) --sem->count;
  unlock(was);
  return available;
}

bool os_sem_take(os_sem *sem, uint32_t ticks) {
  const bool taken = try_take(sem);
  const uint32_t was = lock();
  if (!taken && ticks != 0) block(sem, ticks);
  unlock(was); /* A task that has blocked goes on from here once it is woken. */
  return taken || (ticks != 0 && current->got_it);
}

void os_sem_give(os_sem *sem) {
  const uint32_t was = lock();
  struct task *waiter = NULL;
  for (struct task *task = tasks; task < tasks + OS_MAX_TASKS; ++task) {
    if (task->state != WAITING || task->awaited != sem) continue;
    if (waiter == NULL || task->priority > waiter->priority) waiter = task;
  }
  if (waiter != NULL) {
    wake(waiter, true);
  } else {
    ++sem->count;
  }
  unlock(was);
}
