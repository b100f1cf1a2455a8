/* The wheel kernel: a small fixed-priority kernel for ARMv7-M and ARMv8-M that shares no design
   with the reference kernel. docs/internals/wheel-kernel.md has its rules. */
#ifndef CTXFUZZ_GUEST_WHEEL_OS_H_
#define CTXFUZZ_GUEST_WHEEL_OS_H_

#include <stdint.h>

#define OS_TASKS 8
#define OS_PRIORITIES 16 /* A smaller number is more urgent. */
#define OS_SLICE_TICKS 2
#define OS_FOREVER 0xffffffffu
#define OS_MAX_WAITERS OS_TASKS

typedef struct os_task os_task;

/* A ring of task ids, in order of arrival. */
typedef struct {
  uint8_t first;
  uint8_t count;
  uint8_t ids[OS_MAX_WAITERS];
} os_waiters;

typedef struct {
  uint32_t count;
  os_waiters waiters;
} os_sem;

typedef struct os_mutex {
  os_task* owner;
  struct os_mutex* next; /* Of all mutexes. */
  os_waiters waiters;
} os_mutex;

/* These three come first. The caller of os_start becomes the idle task. */
void os_init(void);
void os_mutex_init(os_mutex* mutex);
void os_start(void);

void os_create(uint32_t id, uint32_t priority, void (*entry)(void), void* stack_top);
void os_exit(void);
void os_yield(void);
void os_suspend(uint32_t id);
void os_resume(uint32_t id);
void os_set_priority(uint32_t id, uint32_t priority);
void os_delay(uint32_t ticks);
void os_sched_lock(void);
void os_sched_unlock(void);
int os_sem_take(os_sem* sem, uint32_t ticks);
void os_sem_give(os_sem* sem);
int os_mutex_lock(os_mutex* mutex, uint32_t ticks);
void os_mutex_unlock(os_mutex* mutex);

void os_sem_give_from_isr(os_sem* sem);
void os_resume_from_isr(uint32_t id);

#endif
