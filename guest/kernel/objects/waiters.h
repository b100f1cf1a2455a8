/* What the objects share. All of it is called inside a critical section. */
#ifndef CTXFUZZ_GUEST_KERNEL_OBJECTS_WAITERS_H_
#define CTXFUZZ_GUEST_KERNEL_OBJECTS_WAITERS_H_

#include "../internal.h"
#include "objects.h"

/* Waits in `queue`, and leaves the critical section, which gave `saved`. Returns what ended the
   wait: 0 if it timed out or was aborted. */
uint32_t waitAndLeave(Queue* queue, const void* request, uint32_t ticks, uint32_t saved);
/* The same, but it comes back inside the critical section. */
uint32_t waitAndReturn(Queue* queue, uint32_t ticks, uint32_t saved);

void waitersFail(Queue* waiters);

static inline void queuePrepend(Queue* queue, Task* task) {
  task->prev = NULL;
  task->next = queue->head;
  *(queue->head != NULL ? &queue->head->prev : &queue->tail) = task;
  queue->head = task;
}

/* Switches if a more urgent task is ready now, and leaves the critical section. */
static inline void reschedAndLeave(uint32_t saved) {
  taskResched();
  criticalLeave(saved);
}

#endif
