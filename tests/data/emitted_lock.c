/* Drives the header that `monitor --emit-c` writes for the lock model of monitor_test.cc. */
#include <stdlib.h>

#include "lock.h"

static bool after_take(enum monitor_lock_event event, int64_t passed, int64_t owner) {
  struct monitor_lock monitor;
  int64_t now[monitor_lock_variables] = {0};
  monitor_lock_start(&monitor, now);
  now[monitor_lock_variable_clk] = 100;
  if (!monitor_lock_step(&monitor, monitor_lock_event_take, now)) abort();
  now[monitor_lock_variable_clk] += passed;
  now[monitor_lock_variable_owner] = owner;
  return monitor_lock_step(&monitor, event, now);
}

int main(void) {
  if (!after_take(monitor_lock_event_give, 8, 0)) abort();
  if (after_take(monitor_lock_event_give, 9, 0)) abort();
  if (after_take(monitor_lock_event_take, 0, 0)) abort();
  if (!after_take(monitor_lock_event_drop, 0, 1)) abort();
  if (after_take(monitor_lock_event_drop, 5, 0)) abort();
  if (!after_take(monitor_lock_event_drop, 6, 0)) abort();
  return 0;
}
