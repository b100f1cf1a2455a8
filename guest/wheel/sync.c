/* Counting semaphores, and mutexes with priority inheritance. Neither is handed to a waiter: that
   task wakes and tries again, and may find that another was quicker. */
#include "internal.h"

static os_mutex* all_mutexes;

int os_sem_take(os_sem* sem, uint32_t ticks) {
  int taken;
  os_enter();
  os_timeout_start(ticks);
  while (sem->count == 0 && !os_timed_out()) {
    os_block(&sem->waiters);
    os_leave();
    os_enter();
  }
  taken = sem->count != 0;
  if (taken) --sem->count;
  os_leave();
  return taken;
}

void os_sem_release(os_sem* sem) {
  os_task* waiter = os_waiters_oldest(&sem->waiters);
  ++sem->count;
  if (waiter != NULL) os_wake(waiter);
}

void os_sem_give(os_sem* sem) {
  os_enter();
  os_sem_release(sem);
  os_leave();
}

void os_mutex_init(os_mutex* mutex) {
  mutex->next = all_mutexes;
  all_mutexes = mutex;
}

static uint8_t deserved_priority(const os_task* task) {
  uint8_t priority = task->base;
  const os_mutex* mutex;
  for (mutex = all_mutexes; mutex != NULL; mutex = mutex->next) {
    const os_task* waiter = mutex->owner == task ? os_waiters_most_urgent(&mutex->waiters) : NULL;
    if (waiter != NULL && waiter->priority < priority) priority = waiter->priority;
  }
  return priority;
}

void os_inherit(os_task* task) {
  while (task != NULL) {
    const uint8_t priority = deserved_priority(task);
    if (priority == task->priority) return;
    task->priority = priority;
    if (task->state == OS_READY) os_ready_rotate(task);
    task = task->wanted != NULL ? task->wanted->owner : NULL;
  }
}

int os_mutex_lock(os_mutex* mutex, uint32_t ticks) {
  int taken;
  os_enter();
  os_timeout_start(ticks);
  while (mutex->owner != NULL && !os_timed_out()) {
    os_block(&mutex->waiters);
    os_current->wanted = mutex;
    os_inherit(mutex->owner);
    os_leave();
    os_enter();
  }
  taken = mutex->owner == NULL;
  if (taken) {
    mutex->owner = os_current;
  } else if (ticks != 0) {
    os_inherit(mutex->owner);
  }
  os_leave();
  return taken;
}

void os_mutex_unlock(os_mutex* mutex) {
  os_task* waiter;
  os_enter();
  waiter = os_waiters_most_urgent(&mutex->waiters);
  mutex->owner = NULL;
  os_inherit(os_current);
  if (waiter != NULL) os_wake(waiter);
  os_leave();
}
