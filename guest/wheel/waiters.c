/* The tasks that wait for one semaphore or mutex. */
#include "internal.h"

static uint32_t slot_of(const os_waiters* waiters, uint32_t position) {
  return (waiters->first + position) % OS_MAX_WAITERS;
}

void os_waiters_add(os_waiters* waiters, os_task* task) {
  waiters->ids[slot_of(waiters, waiters->count)] = task->id;
  ++waiters->count;
}

/* Those that came earlier move up to close the gap. */
void os_waiters_remove(os_waiters* waiters, os_task* task) {
  uint32_t position = 0;
  while (waiters->ids[slot_of(waiters, position)] != task->id) ++position;
  for (; position > 0; --position) {
    waiters->ids[slot_of(waiters, position)] = waiters->ids[slot_of(waiters, position - 1)];
  }
  waiters->first = (uint8_t)slot_of(waiters, 1);
  --waiters->count;
}

os_task* os_waiters_oldest(const os_waiters* waiters) {
  return waiters->count != 0 ? &os_tasks[waiters->ids[waiters->first]] : NULL;
}

/* Among equals, the oldest. */
os_task* os_waiters_most_urgent(const os_waiters* waiters) {
  os_task* best = os_waiters_oldest(waiters);
  uint32_t position;
  for (position = 1; position < waiters->count; ++position) {
    os_task* task = &os_tasks[waiters->ids[slot_of(waiters, position)]];
    if (task->priority < best->priority) best = task;
  }
  return best;
}
