/* What the kernel's files share. All of it is called inside a critical section. */
#ifndef CTXFUZZ_GUEST_KERNEL_INTERNAL_H_
#define CTXFUZZ_GUEST_KERNEL_INTERNAL_H_

#include <stddef.h>

#include "arch.h"
#include "kernel.h"

extern Task TaskPool[TASK_COUNT];
extern Queue ReadyQueue[PRIORITY_COUNT];
extern uint32_t readyMask; /* Bit p is set while ReadyQueue[p] is not empty. */
extern uint32_t lockCount;

static inline Task* currentTask(void) { return &TaskPool[getCurtid()]; }

static inline void queueAppend(Queue* queue, Task* task) {
  task->next = NULL;
  task->prev = queue->tail;
  if (queue->tail != NULL) {
    queue->tail->next = task;
  } else {
    queue->head = task;
  }
  queue->tail = task;
}

static inline void queueRemove(Queue* queue, Task* task) {
  if (task->prev != NULL) {
    task->prev->next = task->next;
  } else {
    queue->head = task->next;
  }
  if (task->next != NULL) {
    task->next->prev = task->prev;
  } else {
    queue->tail = task->prev;
  }
}

void readyAdd(Task* task);
void readyRemove(Task* task);
/* Sends a ready task behind its equals, with a new slice. */
void readyRotate(Task* task);
void taskResched(void);
void traceLock(void);
void taskChangePriority(Task* task, uint32_t priority);
uint32_t taskPick(void);

/* Makes the current task wait, in `queue` unless that is null. */
void waitBegin(Queue* queue, uint32_t ticks);
void waitEnd(Task* task, int succeeded);
Task* mostUrgentWaiter(const Queue* queue);
/* Gives a task the priority that its base and its mutexes' waiters call for, and passes it on. */
void inheritanceUpdate(Task* task);

#endif
