/* A fixed-priority kernel for SMP_CORES cores. docs/internals/smp-kernel.md has its design. */
#ifndef CTXFUZZ_GUEST_SMP_SMP_H_
#define CTXFUZZ_GUEST_SMP_SMP_H_

#include <stdint.h>

#define SMP_TASKS 8
#define SMP_PRIORITIES 8 /* The largest is the most urgent, and 0 is for the idle tasks. */
#define SMP_FOREVER 0xffffffffu
#define SMP_LONGEST_QUEUE 4

typedef struct Task Task;

/* All start out as zeros, but for a queue's length. */
typedef struct {
  Task* waiters;
  uint32_t count;
} Semaphore;

typedef struct Mutex {
  Task* waiters;
  Task* owner;
  struct Mutex* nextHeld;
} Mutex;

typedef struct {
  Task* senders;
  Task* receivers;
  uint32_t length, first, size;
  uint32_t messages[SMP_LONGEST_QUEUE];
} Queue;

void smpInit(void);
void smpStartCore(void); /* Each core calls it, and it never returns. */
void smpTick(void);      /* In a handler. */

/* In these, `fromHandler` is 1 in a handler, whose `ticks` must be 0. */
void taskCreate(uint32_t id, uint32_t priority, void (*entry)(void), void* top);
void taskTerminate(uint32_t id);
void taskYield(void);
void taskDelay(uint32_t ticks);
void taskSuspend(uint32_t id);
void taskResume(uint32_t id, int fromHandler);
void taskSetPriority(uint32_t id, uint32_t priority);
void taskSetAffinity(uint32_t id, uint32_t cores);
void taskSetPreemptible(int preemptible);

int semaphoreTake(Semaphore* semaphore, uint32_t ticks);
void semaphoreGive(Semaphore* semaphore, int fromHandler);
int mutexLock(Mutex* mutex, uint32_t ticks);
void mutexUnlock(Mutex* mutex);
/* A message is never 0, which stands for none. */
int queueSend(Queue* queue, uint32_t message, uint32_t ticks, int fromHandler);
uint32_t queueReceive(Queue* queue, uint32_t ticks);

#endif
