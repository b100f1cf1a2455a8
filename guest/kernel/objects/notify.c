/* Each task's notification, and its own event flags. */
#include "waiters.h"

typedef struct {
  uint32_t value;
  int pending;
  Queue waiter;
  Flags flags;
} Notification;

static Notification notifications[TASK_COUNT];

void notifyInit(uint32_t tid) {
  Notification* own = &notifications[tid];
  own->value = own->flags.bits = 0;
  own->pending = 0;
}

Flags* taskFlags(uint32_t tid) { return &notifications[tid].flags; }

uint32_t notifySend(uint32_t tid, NotifyAction action, uint32_t bits) {
  const uint32_t saved = criticalEnter();
  Notification* to = &notifications[tid];
  const uint32_t before = to->value;
  const int refused = action == NOTIFY_IF_READ && to->pending;
  if (!refused) {
    if (action == NOTIFY_SET) to->value |= bits;
    if (action == NOTIFY_OVERWRITE || action == NOTIFY_IF_READ) to->value = bits;
    if (action == NOTIFY_INCREMENT) ++to->value;
    to->pending = 1;
    if (to->waiter.head != NULL) waitEnd(to->waiter.head, 1);
  }
  reschedAndLeave(saved);
  return refused ? 0 : before + 1;
}

uint32_t notifyTake(int clears, uint32_t ticks) {
  const uint32_t saved = criticalEnter();
  Notification* own = &notifications[getCurtid()];
  uint32_t value;
  if (own->value == 0 && ticks != 0) {
    own->pending = 0;
    (void)waitAndReturn(&own->waiter, ticks, saved);
  }
  value = own->value;
  own->value = clears || value == 0 ? 0 : value - 1;
  own->pending = 0;
  criticalLeave(saved);
  return value;
}

uint32_t notifyWait(uint32_t clearOnEntry, uint32_t clearOnExit, uint32_t ticks) {
  const uint32_t saved = criticalEnter();
  Notification* own = &notifications[getCurtid()];
  uint32_t result = 0;
  if (!own->pending) {
    own->value &= ~clearOnEntry;
    if (ticks != 0) (void)waitAndReturn(&own->waiter, ticks, saved);
  }
  if (own->pending) {
    result = own->value + 1;
    own->value &= ~clearOnExit;
    own->pending = 0;
  }
  criticalLeave(saved);
  return result;
}

int notifyClear(uint32_t tid) {
  const uint32_t saved = criticalEnter();
  const int wasPending = notifications[tid].pending;
  notifications[tid].pending = 0;
  criticalLeave(saved);
  return wasPending;
}

uint32_t notifyClearBits(uint32_t tid, uint32_t bits) {
  const uint32_t saved = criticalEnter();
  const uint32_t before = notifications[tid].value;
  notifications[tid].value = before & ~bits;
  criticalLeave(saved);
  return before;
}
