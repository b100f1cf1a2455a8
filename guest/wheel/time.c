/* Waiting and time. A timer wheel has, for each deadline modulo its size, a bit for each task. */
#include "internal.h"

#define WHEEL_SLOTS 8

uint32_t os_time;
static uint8_t wheel[WHEEL_SLOTS];

void os_timeout_start(uint32_t ticks) {
  os_current->timed = ticks != OS_FOREVER;
  os_current->deadline = os_time + ticks;
}

int os_timed_out(void) {
  return os_current->timed && (int32_t)(os_time - os_current->deadline) >= 0;
}

void os_block(os_waiters* waiters) {
  os_task* task = os_current;
  os_ready_remove(task);
  task->state = OS_WAITING;
  task->waiting_in = waiters;
  if (waiters != NULL) os_waiters_add(waiters, task);
  if (task->timed) wheel[task->deadline % WHEEL_SLOTS] |= (uint8_t)(1u << task->id);
}

void os_wake(os_task* task) {
  wheel[task->deadline % WHEEL_SLOTS] &= (uint8_t) ~(1u << task->id);
  if (task->waiting_in != NULL) os_waiters_remove(task->waiting_in, task);
  task->wanted = NULL;
  if (task->suspend_pending) {
    task->suspend_pending = 0;
    task->state = OS_SUSPENDED;
  } else {
    os_ready_add(task);
  }
}

void os_tick(void) {
  uint32_t rest;
  ++os_time;
  if (os_current->state == OS_READY && ++os_current->slice_used >= OS_SLICE_TICKS) {
    os_ready_rotate(os_current);
  }
  for (rest = wheel[os_time % WHEEL_SLOTS]; rest != 0; rest &= rest - 1) {
    os_task* task = &os_tasks[__builtin_ctz(rest)];
    if (task->deadline == os_time) os_wake(task);
  }
}

void os_delay(uint32_t ticks) {
  os_enter();
  if (ticks == 0) {
    os_ready_rotate(os_current);
  } else {
    os_timeout_start(ticks);
    os_block(NULL);
  }
  os_leave();
}
