/* Software timers, in one list in which each counts from the one before. */
#include "waiters.h"

static Timer* activeTimers;

static void timerInsert(Timer* timer) {
  Timer** link = &activeTimers;
  uint32_t ticks = timer->period;
  for (; *link != NULL && (*link)->ticksAfterPrevious <= ticks; link = &(*link)->next) {
    ticks -= (*link)->ticksAfterPrevious;
  }
  if (*link != NULL) (*link)->ticksAfterPrevious -= ticks;
  timer->ticksAfterPrevious = ticks;
  timer->next = *link;
  *link = timer;
}

static Timer** linkTo(const Timer* timer) {
  Timer** link = &activeTimers;
  while (*link != NULL && *link != timer) link = &(*link)->next;
  return link;
}

static void timerRemove(Timer* timer) {
  Timer** link = linkTo(timer);
  if (*link == NULL) return;
  if (timer->next != NULL) timer->next->ticksAfterPrevious += timer->ticksAfterPrevious;
  *link = timer->next;
}

void timerInit(Timer* timer, int periodic, void (*callback)(uint32_t), uint32_t argument) {
  timer->periodic = periodic;
  timer->callback = callback;
  timer->argument = argument;
}

void timerStart(Timer* timer, uint32_t period) {
  const uint32_t saved = criticalEnter();
  timerRemove(timer);
  timer->period = period;
  timerInsert(timer);
  criticalLeave(saved);
}

void timerStop(Timer* timer) {
  const uint32_t saved = criticalEnter();
  timerRemove(timer);
  criticalLeave(saved);
}

int timerIsActive(const Timer* timer) {
  const uint32_t saved = criticalEnter();
  const int active = *linkTo(timer) != NULL;
  criticalLeave(saved);
  return active;
}

void timersTick(void) {
  uint32_t saved;
  if (activeTimers == NULL) return;
  saved = criticalEnter();
  if (activeTimers != NULL) --activeTimers->ticksAfterPrevious;
  while (activeTimers != NULL && activeTimers->ticksAfterPrevious == 0) {
    Timer* const timer = activeTimers;
    activeTimers = timer->next;
    if (timer->periodic) timerInsert(timer);
    criticalLeave(saved);
    timer->callback(timer->argument);
    saved = criticalEnter();
  }
  criticalLeave(saved);
}

/* All in one critical section, so that no real tick comes between a tick and its timers. */
void kernelCatchUp(uint32_t ticks) {
  const uint32_t saved = criticalEnter();
  schedLock();
  while (ticks-- > 0) {
    kernelTick();
    timersTick();
  }
  schedUnlock();
  criticalLeave(saved);
}
