#include "waiters.h"

uint32_t waitAndLeave(Queue* queue, const void* request, uint32_t ticks, uint32_t saved) {
  Task* task = currentTask();
  task->request = request;
  waitBegin(queue, ticks);
  reschedAndLeave(saved);
  return task->succeeded;
}

uint32_t waitAndReturn(Queue* queue, uint32_t ticks, uint32_t saved) {
  const uint32_t result = waitAndLeave(queue, NULL, ticks, saved);
  (void)criticalEnter();
  return result;
}

void waitersFail(Queue* waiters) {
  while (waiters->head != NULL) waitEnd(waiters->head, 0);
}

void waitersPrioritize(Queue* waiters) {
  const uint32_t saved = criticalEnter();
  Task* first = mostUrgentWaiter(waiters);
  if (first != waiters->head) {
    queueRemove(waiters, first);
    queuePrepend(waiters, first);
  }
  criticalLeave(saved);
}
