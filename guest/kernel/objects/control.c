/* Ending, joining and waking other tasks, deadlines, and preemption thresholds. */
#include "waiters.h"

static Queue joiners[TASK_COUNT];

static void wakeJoiner(uint32_t tid) {
  if (joiners[tid].head != NULL) waitEnd(joiners[tid].head, 1);
}

void taskExitToJoiner(void) {
  const uint32_t saved = criticalEnter();
  wakeJoiner(getCurtid());
  taskExit();
  criticalLeave(saved);
}

void taskTerminate(uint32_t tid) {
  const uint32_t saved = criticalEnter();
  Task* task = &TaskPool[tid];
  if (task->state == TASK_WAITING) {
    /* That takes it out of all lists, and into none. */
    task->suspendAfterWait = 1;
    waitEnd(task, 0);
  } else if (task->state == TASK_READY) {
    readyRemove(task);
  }
  task->state = TASK_DORMANT;
  wakeJoiner(tid);
  reschedAndLeave(saved);
}

int taskJoin(uint32_t tid) {
  const uint32_t saved = criticalEnter();
  if (TaskPool[tid].state != TASK_DORMANT)
    return (int)waitAndLeave(&joiners[tid], NULL, WAIT_FOREVER, saved);
  criticalLeave(saved);
  return 1;
}

int taskAbortWait(uint32_t tid) {
  const uint32_t saved = criticalEnter();
  Task* task = &TaskPool[tid];
  const int waits = task->state == TASK_WAITING;
  if (waits) {
    Mutex* wanted = task->wanted;
    waitEnd(task, 0);
    if (wanted != NULL) inheritanceUpdate(wanted->owner);
  }
  reschedAndLeave(saved);
  return waits;
}

int taskDelayUntil(uint32_t tick) {
  const uint32_t saved = criticalEnter();
  const int32_t left = (int32_t)(tick - tickCount);
  if (left > 0) waitBegin(NULL, (uint32_t)left);
  reschedAndLeave(saved);
  return left > 0;
}

/* The task moves to the head of another queue, with a slice that never ends. */
void taskSetThreshold(uint32_t priority) {
  const uint32_t saved = criticalEnter();
  Task* task = currentTask();
  readyRemove(task);
  task->priority = priority != 0 ? priority : task->base;
  task->sliceUsed = priority != 0 ? INT32_MIN : 0;
  queuePrepend(&ReadyQueue[task->priority], task);
  readyMask |= 1u << task->priority;
  reschedAndLeave(saved);
}

uint32_t taskPriority(uint32_t tid) { return TaskPool[tid].priority; }
int taskIsReady(uint32_t tid) { return TaskPool[tid].state == TASK_READY; }
