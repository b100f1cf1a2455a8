/* The operations on tasks. */
#include "internal.h"

static Task* enterScheduler(uint32_t* masks, int fromHandler) {
  Task* const self = enter(masks, fromHandler);
  spinLock(SCHEDULER_LOCK);
  return self;
}

static void leaveScheduler(uint32_t masks) {
  balance();
  spinUnlock(SCHEDULER_LOCK);
  leave(masks);
}

void taskCreate(uint32_t id, uint32_t priority, void (*entry)(void), void* top) {
  Task* const task = &tasks[id];
  const uint32_t masks = maskInterrupts();
  spinLock(OBJECT_LOCK);
  spinLock(SCHEDULER_LOCK);
  task->sp = contextInit(top, entry);
  task->base = task->priority = (uint8_t)priority;
  task->core = NO_CORE;
  task->affinity = 0xff;
  task->suspendsAfterWait = 0;
  makeReady(task);
  leaveScheduler(masks);
}

void taskTerminate(uint32_t id) {
  Task* const task = &tasks[id];
  uint32_t masks;
  (void)enterScheduler(&masks, 0);
  if (task->state == WAITING) stopWaiting(task);
  makeUnready(task, DORMANT);
  leaveScheduler(masks);
}

void taskYield(void) {
  const uint32_t masks = maskInterrupts();
  const uint32_t core = coreNumber();
  spinLock(SCHEDULER_LOCK);
  current[core]->yields = 1;
  requestSwitch(core);
  spinUnlock(SCHEDULER_LOCK);
  restoreInterrupts(masks);
}

void taskDelay(uint32_t ticks) {
  uint32_t masks;
  Task* self;
  if (ticks == 0) return;
  self = enterScheduler(&masks, 0);
  (void)waitAndLeave(self, NULL, ticks, masks);
}

void taskSuspend(uint32_t id) {
  Task* const task = &tasks[id];
  uint32_t masks;
  (void)enterScheduler(&masks, 0);
  if (task->state == WAITING) task->suspendsAfterWait = 1;
  if (task->state == READY) makeUnready(task, SUSPENDED);
  leaveScheduler(masks);
}

void taskResume(uint32_t id, int fromHandler) {
  Task* const task = &tasks[id];
  uint32_t masks;
  (void)enterScheduler(&masks, fromHandler);
  task->suspendsAfterWait = 0;
  if (task->state == SUSPENDED) makeReady(task);
  leaveScheduler(masks);
}

void taskSetPriority(uint32_t id, uint32_t priority) {
  uint32_t masks;
  (void)enterScheduler(&masks, 0);
  tasks[id].base = (uint8_t)priority;
  inherit(&tasks[id]);
  leaveScheduler(masks);
}

void taskSetAffinity(uint32_t id, uint32_t cores) {
  Task* const task = &tasks[id];
  uint32_t masks;
  (void)enterScheduler(&masks, 0);
  task->affinity = (uint8_t)cores;
  if (task->core != NO_CORE && (cores >> task->core & 1) == 0) requestSwitch(task->core);
  leaveScheduler(masks);
}

/* A task that is on a core that it may no longer use moves first. */
void taskSetPreemptible(int preemptible) {
  uint32_t masks;
  Task* self = enterScheduler(&masks, 0);
  while ((self->affinity >> self->core & 1) == 0) {
    leaveScheduler(masks);
    self = enterScheduler(&masks, 0);
  }
  self->unpreemptible = !preemptible;
  leaveScheduler(masks);
}
