/* The operations on tasks. */
#include "internal.h"

static void taskAdmit(uint32_t tid, uint32_t priority) {
  Task* task = &TaskPool[tid];
  task->base = priority;
  task->priority = priority;
  task->suspendAfterWait = 0;
  readyAdd(task);
}

void kernelStart(uint32_t priority, void (*entry)(void), void* stack_top) {
#if KERNEL_PREEMPTIVE
  static uint64_t idleStack[256];
#if __ARM_ARCH_PROFILE == 'M'
  *(volatile uint32_t*)0xe000ed20 = 0x80ff0000; /* SHPR3: SysTick in the middle, PendSV last. */
#endif
  ctxInit(IDLE_TID, archIdle, idleStack + 256);
  ctxInit(0, entry, stack_top);
  taskAdmit(0, priority);
  ctxStart(0);
#else
  taskAdmit(0, priority);
  archRunOnStack(entry, stack_top);
#endif
}

void taskCreate(uint32_t tid, uint32_t priority, void (*entry)(void), void* stack_top) {
  const uint32_t saved = criticalEnter();
  ctxInit(tid, entry, stack_top);
  taskAdmit(tid, priority);
  taskResched();
  criticalLeave(saved);
}

void taskExit(void) {
  const uint32_t saved = criticalEnter();
  Task* task = currentTask();
  readyRemove(task);
  task->state = TASK_DORMANT;
  taskResched();
  criticalLeave(saved);
}

void taskYield(void) {
  const uint32_t saved = criticalEnter();
  readyRotate(currentTask());
  taskResched();
  criticalLeave(saved);
}

void taskSuspend(uint32_t tid) {
  const uint32_t saved = criticalEnter();
  Task* task = &TaskPool[tid];
  if (task->state == TASK_READY) {
    readyRemove(task);
    task->state = TASK_SUSPENDED;
  } else if (task->state == TASK_WAITING) {
    task->suspendAfterWait = 1;
  }
  taskResched();
  criticalLeave(saved);
}

void taskResume(uint32_t tid) {
  const uint32_t saved = criticalEnter();
  Task* task = &TaskPool[tid];
  task->suspendAfterWait = 0;
  if (task->state == TASK_SUSPENDED) readyAdd(task);
  taskResched();
  criticalLeave(saved);
}

void taskSetPriority(uint32_t tid, uint32_t priority) {
  const uint32_t saved = criticalEnter();
  Task* task = &TaskPool[tid];
  task->base = priority;
#if KERNEL_PREEMPTIVE
  inheritanceUpdate(task);
#else
  taskChangePriority(task, priority);
#endif
  taskResched();
  criticalLeave(saved);
}
