/* Event flags. All waiters see the flags before any of them clears its own. */
#include "waiters.h"

typedef struct {
  uint32_t bits;
  uint32_t mode;
} FlagsRequest;

static int satisfies(uint32_t bits, const FlagsRequest* request) {
  const uint32_t found = bits & request->bits;
  return (request->mode & FLAGS_ALL) != 0 ? found == request->bits : found != 0;
}

static uint32_t clearedBy(const FlagsRequest* request) {
  return (request->mode & FLAGS_CLEAR) != 0 ? request->bits : 0;
}

/* Returns the flags as the waiters saw them. */
static uint32_t setAndWake(Flags* flags, uint32_t bits) {
  const uint32_t seen = flags->bits |= bits;
  Task* waiter = flags->waiters.head;
  while (waiter != NULL) {
    Task* const next = waiter->next;
    if (satisfies(seen, waiter->request)) {
      flags->bits &= ~clearedBy(waiter->request);
      waitEnd(waiter, (int)seen);
    }
    waiter = next;
  }
  return seen;
}

static uint32_t takeOrWait(Flags* flags, uint32_t seen, const FlagsRequest* request, uint32_t ticks,
                           uint32_t saved) {
  const int satisfied = satisfies(seen, request);
  if (!satisfied && ticks != 0) return waitAndLeave(&flags->waiters, request, ticks, saved);
  if (satisfied) flags->bits &= ~clearedBy(request);
  reschedAndLeave(saved);
  return satisfied ? seen : 0;
}

void flagsSet(Flags* flags, uint32_t bits) {
  const uint32_t saved = criticalEnter();
  (void)setAndWake(flags, bits);
  reschedAndLeave(saved);
}

uint32_t flagsClear(Flags* flags, uint32_t bits) {
  const uint32_t saved = criticalEnter();
  const uint32_t before = flags->bits;
  flags->bits = before & ~bits;
  criticalLeave(saved);
  return before;
}

uint32_t flagsWait(Flags* flags, uint32_t bits, uint32_t mode, uint32_t ticks) {
  const FlagsRequest request = {bits, mode};
  const uint32_t saved = criticalEnter();
  return takeOrWait(flags, flags->bits, &request, ticks, saved);
}

uint32_t flagsSync(Flags* flags, uint32_t bits, uint32_t awaited, uint32_t ticks) {
  const FlagsRequest request = {awaited, FLAGS_ALL | FLAGS_CLEAR};
  const uint32_t saved = criticalEnter();
  return takeOrWait(flags, setAndWake(flags, bits), &request, ticks, saved);
}

void flagsDelete(Flags* flags) {
  const uint32_t saved = criticalEnter();
  flags->bits = 0;
  waitersFail(&flags->waiters);
  reschedAndLeave(saved);
}
