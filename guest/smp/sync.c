/* Semaphores, mutexes and queues. What a waiter wants is handed to it. A call that wakes no task
   and does not wait takes only OBJECT_LOCK. */
#include "internal.h"

static uint32_t failOrWait(Task* self, Task** waiters, uint32_t ticks, uint32_t masks) {
  if (ticks == 0) {
    leave(masks);
    return 0;
  }
  spinLock(SCHEDULER_LOCK);
  return waitAndLeave(self, waiters, ticks, masks);
}

static void handOver(Task* waiter, uint32_t result) {
  spinLock(SCHEDULER_LOCK);
  wake(waiter, result);
  balance();
  spinUnlock(SCHEDULER_LOCK);
}

int semaphoreTake(Semaphore* semaphore, uint32_t ticks) {
  uint32_t masks;
  Task* const self = enter(&masks, 0);
  if (semaphore->count == 0) return (int)failOrWait(self, &semaphore->waiters, ticks, masks);
  --semaphore->count;
  leave(masks);
  return 1;
}

void semaphoreGive(Semaphore* semaphore, int fromHandler) {
  uint32_t masks;
  (void)enter(&masks, fromHandler);
  if (semaphore->waiters != NULL) {
    handOver(mostUrgent(semaphore->waiters), 1);
  } else {
    ++semaphore->count;
  }
  leave(masks);
}

static void own(Mutex* mutex, Task* task) {
  mutex->owner = task;
  mutex->nextHeld = task->held;
  task->held = mutex;
}

int mutexLock(Mutex* mutex, uint32_t ticks) {
  uint32_t masks;
  Task* const self = enter(&masks, 0);
  if (mutex->owner != NULL) {
    if (ticks != 0) self->wanted = mutex;
    return (int)failOrWait(self, &mutex->waiters, ticks, masks);
  }
  own(mutex, self);
  leave(masks);
  return 1;
}

void mutexUnlock(Mutex* mutex) {
  uint32_t masks;
  Task* const self = enter(&masks, 0);
  Task* const waiter = mostUrgent(mutex->waiters);
  Mutex** link = &self->held;
  while (*link != mutex) link = &(*link)->nextHeld;
  *link = mutex->nextHeld;
  mutex->owner = NULL;
  if (waiter != NULL) {
    spinLock(SCHEDULER_LOCK);
    own(mutex, waiter);
    wake(waiter, 1);
    inherit(self);
    balance();
    spinUnlock(SCHEDULER_LOCK);
  }
  leave(masks);
}

static void append(Queue* queue, uint32_t message) {
  queue->messages[(queue->first + queue->size++) % SMP_LONGEST_QUEUE] = message;
}

int queueSend(Queue* queue, uint32_t message, uint32_t ticks, int fromHandler) {
  uint32_t masks;
  Task* const self = enter(&masks, fromHandler);
  if (queue->size == queue->length) {
    if (ticks != 0) self->message = message;
    return (int)failOrWait(self, &queue->senders, ticks, masks);
  }
  if (queue->receivers != NULL) {
    handOver(mostUrgent(queue->receivers), message);
  } else {
    append(queue, message);
  }
  leave(masks);
  return 1;
}

uint32_t queueReceive(Queue* queue, uint32_t ticks) {
  uint32_t masks, message;
  Task* const self = enter(&masks, 0);
  if (queue->size == 0) return failOrWait(self, &queue->receivers, ticks, masks);
  message = queue->messages[queue->first++ % SMP_LONGEST_QUEUE];
  --queue->size;
  if (queue->senders != NULL) {
    Task* const sender = mostUrgent(queue->senders);
    append(queue, sender->message);
    handOver(sender, 1);
  }
  leave(masks);
  return message;
}
