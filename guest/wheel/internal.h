/* What the kernel's files share. Its data belongs to a task between os_enter and os_leave, and
   otherwise to PendSV. Other handlers only post requests, so interrupts are hardly ever masked. */
#ifndef CTXFUZZ_GUEST_WHEEL_INTERNAL_H_
#define CTXFUZZ_GUEST_WHEEL_INTERNAL_H_

#include <stddef.h>

#include "os.h"

enum { OS_DORMANT, OS_READY, OS_WAITING, OS_SUSPENDED };

struct os_task {
  uint32_t* sp;
  uint8_t state;
  uint8_t id;
  uint8_t priority; /* With any that it inherits. */
  uint8_t base;
  uint8_t place; /* In the heap. */
  uint8_t slice_used;
  uint8_t timed;
  uint8_t suspend_pending; /* Until its wait ends. */
  uint32_t ticket;         /* Orders the ready tasks of one priority. */
  uint32_t deadline;
  os_waiters* waiting_in;
  os_mutex* wanted;
  uint32_t unused; /* To a power of two. */
};

extern os_task os_tasks[OS_TASKS];
extern os_task os_idle;
extern os_task* os_current;
extern uint32_t os_time;
extern volatile uint32_t os_busy;
extern volatile uint32_t os_postponed; /* PendSV came while os_busy was set. */

static inline void os_barrier(void) { __asm__ volatile("" : : : "memory"); }

static inline void os_pend_switch(void) {
  *(volatile uint32_t*)0xe000ed04 = 1u << 28; /* ICSR.PENDSVSET */
  __asm__ volatile("dsb\n\tisb" : : : "memory");
}

static inline void os_enter(void) {
  os_busy = 1;
  os_barrier();
}
void os_leave(void);

void os_ready_add(os_task* task);
void os_ready_remove(os_task* task);
/* Sends a ready task behind its equals, with a new slice. */
void os_ready_rotate(os_task* task);
os_task* os_ready_first(void);

void os_waiters_add(os_waiters* waiters, os_task* task);
void os_waiters_remove(os_waiters* waiters, os_task* task);
/* Both give null if there is none. */
os_task* os_waiters_oldest(const os_waiters* waiters);
os_task* os_waiters_most_urgent(const os_waiters* waiters);

/* Starts the current task's timeout, which runs on through all the waits of one call. */
void os_timeout_start(uint32_t ticks);
int os_timed_out(void);
/* Makes the current task wait, among `waiters` unless that is null, once it calls os_leave. */
void os_block(os_waiters* waiters);
void os_wake(os_task* task);
void os_tick(void);

void os_sem_release(os_sem* sem);
void os_unsuspend(os_task* task);
/* Gives a task the priority that its base and its mutexes' waiters call for, and passes it on. */
void os_inherit(os_task* task);
void os_serve_requests(void);

/* For port.S, and from it. */
uint32_t* os_switch(uint32_t* sp);
void os_become_idle(void* stack_top);

#endif
