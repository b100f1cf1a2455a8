/* Semaphores with a limit, other sorts of mutex, and deleting either. */
#include "waiters.h"

int semTryTake(Semaphore* semaphore) {
  const uint32_t saved = criticalEnter();
  const int taken = semaphore->count > 0;
  semaphore->count -= (uint32_t)taken;
  criticalLeave(saved);
  return taken;
}

int semGiveUpTo(Semaphore* semaphore, uint32_t limit) {
  const uint32_t saved = criticalEnter();
  const int given = semaphore->count < limit;
  if (given) semGive(semaphore);
  criticalLeave(saved);
  return given;
}

void semDelete(Semaphore* semaphore) {
  const uint32_t saved = criticalEnter();
  semaphore->count = 0;
  waitersFail(&semaphore->waiters);
  reschedAndLeave(saved);
}

/* Only the owner touches `nesting`. */
int recursiveLock(Mutex* mutex, uint32_t* nesting, uint32_t ticks) {
  if (mutex->owner != currentTask()) return mutexLock(mutex, ticks);
  ++*nesting;
  return 1;
}

int recursiveUnlock(Mutex* mutex, uint32_t* nesting) {
  if (*nesting != 0) {
    --*nesting;
  } else {
    mutexUnlock(mutex);
  }
  return 1;
}

int plainLock(Mutex* mutex, uint32_t ticks) {
  const uint32_t saved = criticalEnter();
  const int isFree = mutex->owner == NULL;
  if (!isFree && ticks != 0) return (int)waitAndLeave(&mutex->waiters, NULL, ticks, saved);
  if (isFree) mutex->owner = currentTask();
  criticalLeave(saved);
  return isFree;
}

int plainUnlock(Mutex* mutex) {
  const uint32_t saved = criticalEnter();
  mutex->owner = mostUrgentWaiter(&mutex->waiters);
  if (mutex->owner != NULL) waitEnd(mutex->owner, 1);
  reschedAndLeave(saved);
  return 1;
}

/* It is free, or the caller's. */
void mutexDelete(Mutex* mutex) {
  const uint32_t saved = criticalEnter();
  Task* task = currentTask();
  Mutex** link = &task->held;
  while (*link != NULL && *link != mutex) link = &(*link)->nextHeld;
  if (*link != NULL) *link = mutex->nextHeld;
  mutex->owner = NULL;
  inheritanceUpdate(task);
  waitersFail(&mutex->waiters);
  reschedAndLeave(saved);
}

uint32_t mutexOwner(const Mutex* mutex) {
  const Task* owner = *(Task* const volatile*)&mutex->owner;
  return owner == NULL ? TASK_COUNT : (uint32_t)(owner - TaskPool);
}
