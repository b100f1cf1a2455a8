/* Counting semaphores, and mutexes with priority inheritance. Both go straight to the most urgent
   waiter when they are released. */
#include "internal.h"

int semTake(Semaphore* semaphore, uint32_t ticks) {
  const uint32_t saved = criticalEnter();
  Task* task = currentTask();
  task->succeeded = semaphore->count > 0;
  if (semaphore->count > 0) {
    --semaphore->count;
  } else if (ticks != 0) {
    waitBegin(&semaphore->waiters, ticks);
    taskResched();
  }
  criticalLeave(saved);
  return (int)task->succeeded;
}

void semGive(Semaphore* semaphore) {
  const uint32_t saved = criticalEnter();
  Task* waiter = mostUrgentWaiter(&semaphore->waiters);
  if (waiter != NULL) {
    waitEnd(waiter, 1);
    taskResched();
  } else {
    ++semaphore->count;
  }
  criticalLeave(saved);
}

void inheritanceUpdate(Task* task) {
  while (task != NULL) {
    uint32_t priority = task->base;
    const Mutex* mutex;
    for (mutex = task->held; mutex != NULL; mutex = mutex->nextHeld) {
      const Task* waiter = mostUrgentWaiter(&mutex->waiters);
      if (waiter != NULL && waiter->priority > priority) priority = waiter->priority;
    }
    if (priority == task->priority) return;
    taskChangePriority(task, priority);
    task = task->wanted != NULL ? task->wanted->owner : NULL;
  }
}

static void mutexGrant(Mutex* mutex, Task* task) {
  mutex->owner = task;
  mutex->nextHeld = task->held;
  task->held = mutex;
}

int mutexLock(Mutex* mutex, uint32_t ticks) {
  const uint32_t saved = criticalEnter();
  Task* task = currentTask();
  task->succeeded = mutex->owner == NULL;
  if (mutex->owner == NULL) {
    mutexGrant(mutex, task);
  } else if (ticks != 0) {
    waitBegin(&mutex->waiters, ticks);
    task->wanted = mutex;
    inheritanceUpdate(mutex->owner);
    taskResched();
  }
  criticalLeave(saved);
  return (int)task->succeeded;
}

void mutexUnlock(Mutex* mutex) {
  const uint32_t saved = criticalEnter();
  Task* task = currentTask();
  Task* waiter = mostUrgentWaiter(&mutex->waiters);
  Mutex** link = &task->held;
  while (*link != mutex) link = &(*link)->nextHeld;
  *link = mutex->nextHeld;
  mutex->owner = NULL;
  inheritanceUpdate(task);
  if (waiter != NULL) {
    waitEnd(waiter, 1);
    mutexGrant(mutex, waiter);
  }
  taskResched();
  criticalLeave(saved);
}
