/* The scheduler. A ready task is in the queue of its priority, even while it runs, and the head of
   the most urgent queue is the one that should. */
#include "internal.h"

Task TaskPool[TASK_COUNT];
Queue ReadyQueue[PRIORITY_COUNT];
uint32_t readyMask;
uint32_t lockCount;

void readyAdd(Task* task) {
  task->state = TASK_READY;
  task->sliceUsed = 0;
  queueAppend(&ReadyQueue[task->priority], task);
  readyMask |= 1u << task->priority;
}

void readyRemove(Task* task) {
  Queue* queue = &ReadyQueue[task->priority];
  queueRemove(queue, task);
  if (queue->head == NULL) readyMask &= ~(1u << task->priority);
}

void readyRotate(Task* task) {
  readyRemove(task);
  readyAdd(task);
}

static uint32_t mostUrgentTid(void) {
  uint32_t priority;
  if (readyMask == 0) return IDLE_TID;
  priority = 31 - (uint32_t)__builtin_clz(readyMask);
  return (uint32_t)(ReadyQueue[priority].head - TaskPool);
}

#if KERNEL_PREEMPTIVE

void taskResched(void) {
  if (lockCount == 0 && mostUrgentTid() != getCurtid()) archRequestSwitch();
}

uint32_t taskPick(void) {
  const uint32_t saved = criticalEnter();
  if (lockCount == 0) setCurtid(mostUrgentTid());
  criticalLeave(saved);
  return getCurtid();
}

/* For a tracer to hook. */
__attribute__((noinline)) void traceLock(void) { __asm__ volatile("" : : : "memory"); }

void schedLock(void) {
  const uint32_t saved = criticalEnter();
  ++lockCount;
  if (lockCount == 1) traceLock();
  criticalLeave(saved);
}

void schedUnlock(void) {
  const uint32_t saved = criticalEnter();
  --lockCount;
  taskResched();
  criticalLeave(saved);
}

#else

void taskResched(void) {
  const uint32_t oldtid = getCurtid();
  const uint32_t newtid = mostUrgentTid();
  setCurtid(newtid);
  ctxSwitch(oldtid, newtid);
}

#endif

void taskChangePriority(Task* task, uint32_t priority) {
  if (task->priority == priority) return;
  if (task->state == TASK_READY) {
    readyRemove(task);
    task->priority = priority;
    readyAdd(task);
  } else {
    task->priority = priority;
  }
}
