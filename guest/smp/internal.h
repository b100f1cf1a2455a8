/* What the files of the SMP kernel share.

   There are two spin locks, and each is held only with interrupts masked. OBJECT_LOCK guards the
   objects and their waiters, and is taken first. SCHEDULER_LOCK guards the ready list and the
   cores. It takes both to change a task's state or priority, so either will do to read them. */
#ifndef CTXFUZZ_GUEST_SMP_INTERNAL_H_
#define CTXFUZZ_GUEST_SMP_INTERNAL_H_

#include <stddef.h>

#include "port.h"
#include "smp.h"

enum { DORMANT, READY, WAITING, SUSPENDED };
#define NO_CORE 0xff

struct Task {
  uint32_t* sp; /* Of its saved context, while it has no core. */
  Task* nextReady;
  Task* nextWaiter;
  Task** waitsIn;
  Mutex* wanted;
  Mutex* held;
  uint32_t timeout; /* The ticks that are left of its wait. */
  uint32_t result;  /* Of that wait. */
  uint32_t message; /* That it waits to send. */
  uint8_t state;
  uint8_t base;
  uint8_t priority;
  uint8_t core; /* It keeps that until it has been saved, whatever its state. */
  uint8_t affinity;
  uint8_t yields;
  uint8_t unpreemptible;
  uint8_t suspendsAfterWait;
};

extern Task tasks[SMP_TASKS];
extern Task* current[SMP_CORES];

/* sched.c. The caller holds SCHEDULER_LOCK. */
void requestSwitch(uint32_t core);
void makeReady(Task* task);
void makeUnready(Task* task, uint8_t state);
void changePriority(Task* task, uint8_t priority);
void balance(void);
void sliceTime(void);

/* wait.c. `enter` takes OBJECT_LOCK. */
Task* enter(uint32_t* masks, int fromHandler);
void leave(uint32_t masks);
/* The caller holds both locks. `waitAndLeave` releases them, and returns the wait's result. */
uint32_t waitAndLeave(Task* self, Task** waiters, uint32_t ticks, uint32_t masks);
Task* mostUrgent(Task* waiters);
void stopWaiting(Task* task);
void wake(Task* task, uint32_t result);
void inherit(Task* task);

#endif
