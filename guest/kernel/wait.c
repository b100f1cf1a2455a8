/* Waiting and time. Tasks with a timeout are in one list, soonest first. */
#include "internal.h"

uint32_t tickCount;
static Task* timedTasks;

/* Differences, so that the order holds across a wrap of the tick count. */
static int isBefore(uint32_t tick, uint32_t other) { return (int32_t)(tick - other) < 0; }

void waitBegin(Queue* queue, uint32_t ticks) {
  Task* task = currentTask();
  readyRemove(task);
  task->state = TASK_WAITING;
  task->waitingIn = queue;
  if (queue != NULL) queueAppend(queue, task);
  if (ticks != WAIT_FOREVER) {
    Task** link = &timedTasks;
    task->wakeTick = tickCount + ticks;
    while (*link != NULL && !isBefore(task->wakeTick, (*link)->wakeTick)) {
      link = &(*link)->nextTimed;
    }
    task->nextTimed = *link;
    *link = task;
  }
}

void waitEnd(Task* task, int succeeded) {
  Task** link = &timedTasks;
  while (*link != NULL && *link != task) link = &(*link)->nextTimed;
  if (*link != NULL) *link = task->nextTimed;
  if (task->waitingIn != NULL) queueRemove(task->waitingIn, task);
  task->succeeded = (uint32_t)succeeded;
  task->wanted = NULL;
  if (task->suspendAfterWait) {
    task->suspendAfterWait = 0;
    task->state = TASK_SUSPENDED;
  } else {
    readyAdd(task);
  }
}

/* Among equals, the one that has waited longest. */
Task* mostUrgentWaiter(const Queue* queue) {
  Task* best = queue->head;
  Task* task;
  for (task = best; task != NULL; task = task->next) {
    if (task->priority > best->priority) best = task;
  }
  return best;
}

void taskDelay(uint32_t ticks) {
  const uint32_t saved = criticalEnter();
  if (ticks != 0) {
    waitBegin(NULL, ticks);
    taskResched();
  }
  criticalLeave(saved);
}

void kernelTick(void) {
  const uint32_t saved = criticalEnter();
  Task* running = currentTask();
  ++tickCount;
  if (running->state == TASK_READY && ++running->sliceUsed >= SLICE_TICKS) readyRotate(running);
  while (timedTasks != NULL && !isBefore(tickCount, timedTasks->wakeTick)) {
    Mutex* wanted = timedTasks->wanted;
    waitEnd(timedTasks, 0);
    if (wanted != NULL) inheritanceUpdate(wanted->owner);
  }
  taskResched();
  criticalLeave(saved);
}
