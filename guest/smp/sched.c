/* Which task has which core. Each core picks for itself, in smpSwitch, when it has been asked to.
   `balance` asks those that should, and runs after each change and each switch. */
#include "internal.h"

Task tasks[SMP_TASKS];
Task* current[SMP_CORES];
static Task idleTasks[SMP_CORES];
static uint64_t idleStacks[SMP_CORES][64];
static uint8_t switchRequested[SMP_CORES];
static Task* readyList; /* Those that have no core, the most urgent first. */

static int mayUse(const Task* task, uint32_t core) { return task->affinity >> core & 1; }

static void insertReady(Task* task, int aheadOfEquals) {
  Task** link = &readyList;
  while (*link != NULL && (*link)->priority >= task->priority + aheadOfEquals)
    link = &(*link)->nextReady;
  task->nextReady = *link;
  *link = task;
}

static void removeReady(const Task* task) {
  Task** link = &readyList;
  while (*link != task) link = &(*link)->nextReady;
  *link = task->nextReady;
}

/* Below this, no task may run. */
static uint32_t leastPriority(void) {
  uint32_t core, top = 0;
  if (!SMP_ONE_PRIORITY) return 0;
  if (readyList != NULL) top = readyList->priority;
  for (core = 0; core < SMP_CORES; ++core) {
    if (current[core]->state == READY && current[core]->priority > top)
      top = current[core]->priority;
  }
  return top;
}

void requestSwitch(uint32_t core) {
  if (switchRequested[core]) return;
  switchRequested[core] = 1;
  interruptCore(core);
}

/* One that still has a core is queued by that core's switch. */
void makeReady(Task* task) {
  task->state = READY;
  if (task->core == NO_CORE) insertReady(task, 0);
}

void makeUnready(Task* task, uint8_t state) {
  if (task->core != NO_CORE) {
    requestSwitch(task->core);
  } else if (task->state == READY) {
    removeReady(task);
  }
  task->state = state;
}

void changePriority(Task* task, uint8_t priority) {
  const int queued = task->state == READY && task->core == NO_CORE;
  if (queued) removeReady(task);
  task->priority = priority;
  if (queued) insertReady(task, 0);
}

void balance(void) {
  const uint32_t least = leastPriority();
  const Task* task;
  uint32_t core;
  for (core = 0; core < SMP_CORES && least != 0; ++core) {
    task = current[core];
    if (task->priority != 0 && task->priority < least && !task->unpreemptible) requestSwitch(core);
  }
  for (task = readyList; task != NULL && task->priority >= least; task = task->nextReady) {
    uint32_t victim = NO_CORE, lowest = task->priority;
    for (core = 0; core < SMP_CORES; ++core) {
      if (current[core]->priority >= lowest || current[core]->unpreemptible) continue;
      if (!mayUse(task, core)) continue;
      victim = core;
      lowest = current[core]->priority;
    }
    if (victim != NO_CORE) requestSwitch(victim);
  }
}

void sliceTime(void) {
  const Task* task;
  uint32_t core;
  for (task = readyList; task != NULL; task = task->nextReady) {
    for (core = 0; core < SMP_CORES; ++core) {
      if (current[core]->priority != task->priority || !mayUse(task, core)) continue;
      current[core]->yields = 1;
      requestSwitch(core);
    }
  }
}

static Task* pick(uint32_t core) {
  const uint32_t least = leastPriority();
  Task* task;
  for (task = readyList; task != NULL && task->priority >= least; task = task->nextReady) {
    if (mayUse(task, core)) return task;
  }
  return NULL;
}

uint32_t* smpSwitch(uint32_t* saved) {
  const uint32_t masks = maskInterrupts();
  const uint32_t core = coreNumber();
  Task* const old = current[core];
  Task* next;
  spinLock(SCHEDULER_LOCK);
  switchRequested[core] = 0;
  old->sp = saved;
  old->core = NO_CORE;
  if (old->state == READY) insertReady(old, !old->yields);
  old->yields = 0;
  next = old->unpreemptible ? old : pick(core);
  if (next != NULL) {
    removeReady(next);
  } else {
    next = &idleTasks[core];
  }
  next->core = (uint8_t)core;
  current[core] = next;
  balance();
  spinUnlock(SCHEDULER_LOCK);
  restoreInterrupts(masks);
  return next->sp;
}

void smpInit(void) {
  uint32_t core;
  (void)maskInterrupts();
  for (core = 0; core < SMP_CORES; ++core) {
    current[core] = &idleTasks[core];
    switchRequested[core] = 1; /* Each asks itself, as it starts. */
  }
}

void smpStartCore(void) {
  const uint32_t core = coreNumber();
  (void)maskInterrupts();
  chipStartCore();
  interruptCore(core);
  idleOn(idleStacks[core] + 64);
}
