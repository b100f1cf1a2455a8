/* Entering the kernel, waiting, time, and what a task inherits through its mutexes. */
#include "internal.h"

/* Another core may have stopped the caller while it was masked. It must then not go on. */
Task* enter(uint32_t* masks, int fromHandler) {
  for (;;) {
    Task* self;
    *masks = maskInterrupts();
    self = current[coreNumber()];
    spinLock(OBJECT_LOCK);
    if (fromHandler || self->state == READY) return self;
    leave(*masks);
  }
}

void leave(uint32_t masks) {
  spinUnlock(OBJECT_LOCK);
  restoreInterrupts(masks);
}

uint32_t waitAndLeave(Task* self, Task** waiters, uint32_t ticks, uint32_t masks) {
  Task** link = waiters;
  if (link != NULL) {
    while (*link != NULL) link = &(*link)->nextWaiter;
    *link = self;
  }
  self->nextWaiter = NULL;
  self->waitsIn = waiters;
  self->timeout = ticks;
  makeUnready(self, WAITING);
  if (self->wanted != NULL) inherit(self->wanted->owner);
  spinUnlock(SCHEDULER_LOCK);
  leave(masks);
  return self->result;
}

Task* mostUrgent(Task* waiters) {
  Task* best = waiters;
  for (; waiters != NULL; waiters = waiters->nextWaiter) {
    if (waiters->priority > best->priority) best = waiters;
  }
  return best;
}

void stopWaiting(Task* task) {
  Mutex* const wanted = task->wanted;
  Task** link = task->waitsIn;
  if (link != NULL) {
    while (*link != task) link = &(*link)->nextWaiter;
    *link = task->nextWaiter;
  }
  task->wanted = NULL;
  if (wanted != NULL) inherit(wanted->owner);
}

void wake(Task* task, uint32_t result) {
  stopWaiting(task);
  task->result = result;
  if (task->suspendsAfterWait) {
    task->suspendsAfterWait = 0;
    task->state = SUSPENDED;
  } else {
    makeReady(task);
  }
}

void inherit(Task* task) {
  while (task != NULL) {
    uint8_t priority = task->base;
    const Mutex* mutex;
    for (mutex = task->held; mutex != NULL; mutex = mutex->nextHeld) {
      const Task* const waiter = mostUrgent(mutex->waiters);
      if (waiter != NULL && waiter->priority > priority) priority = waiter->priority;
    }
    if (priority == task->priority) return;
    changePriority(task, priority);
    task = task->wanted != NULL ? task->wanted->owner : NULL;
  }
}

void smpTick(void) {
  uint32_t masks;
  Task* task;
  (void)enter(&masks, 1);
  spinLock(SCHEDULER_LOCK);
  sliceTime();
  for (task = tasks; task != tasks + SMP_TASKS; ++task) {
    if (task->state == WAITING && task->timeout != SMP_FOREVER && --task->timeout == 0)
      wake(task, 0);
  }
  balance();
  spinUnlock(SCHEDULER_LOCK);
  leave(masks);
}
