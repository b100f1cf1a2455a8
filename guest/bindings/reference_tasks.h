/* The part of the reference kernel's binding for other tasks, notifications, time, and the special
   semaphores and mutexes. */

#if CF_HAS(NOTIFY)
void cf_notify_give(uint32_t id) { (void)notifySend(id, NOTIFY_INCREMENT, 0); }
void cf_notify_give_from_isr(uint32_t id) { IN_HANDLER(cf_notify_give(id)); }
uint32_t cf_notify(uint32_t id, uint32_t action, uint32_t bits) {
  return notifySend(id, (NotifyAction)action, bits);
}
uint32_t cf_notify_take(uint32_t clears, uint32_t ticks) { return notifyTake(clears != 0, ticks); }

uint32_t cf_notify_wait(uint32_t bits, uint32_t when, uint32_t ticks) {
  return notifyWait(when == CF_CLEARS_ON_ENTRY ? bits : 0, when == CF_CLEARS_ON_EXIT ? bits : 0,
                    ticks);
}

int cf_notify_clear(uint32_t id) { return notifyClear(id); }
uint32_t cf_notify_clear_bits(uint32_t id, uint32_t bits) { return notifyClearBits(id, bits) + 1; }
void cf_notify_flags_set(uint32_t id, uint32_t bits) { flagsSet(taskFlags(id), bits); }
void cf_notify_flags_set_from_isr(uint32_t id, uint32_t bits) {
  IN_HANDLER(cf_notify_flags_set(id, bits));
}
uint32_t cf_notify_flags_clear(uint32_t bits) {
  return flagsClear(taskFlags(getCurtid()), bits) + 1;
}

uint32_t cf_notify_flags_wait(uint32_t bits, uint32_t mode, uint32_t ticks) {
  return flagsWait(taskFlags(getCurtid()), bits, mode, ticks);
}

FROM_ISR(uint32_t, cf_notify, (uint32_t id, uint32_t action, uint32_t bits), id, action, bits)
#endif

#if CF_HAS(TASKS)
int cf_terminate(uint32_t id) {
  taskTerminate(id);
  return 1;
}

int cf_join(uint32_t id) { return taskJoin(id); }
int cf_abort_wait(uint32_t id) { return taskAbortWait(id); }
int cf_delay_until(uint32_t ticks, uint32_t start) { return taskDelayUntil(start + ticks); }
void cf_threshold_raise(int32_t priority) { taskSetThreshold((uint32_t)priority); }
void cf_threshold_restore(void) { taskSetThreshold(0); }
uint32_t cf_tick_count(void) { return tickCount; }
uint32_t cf_tick_count_from_isr(void) { return tickCount; }
int32_t cf_get_priority(uint32_t id) { return (int32_t)taskPriority(id); }
int cf_is_ready(uint32_t id) { return taskIsReady(id); }

#if CF_HAS(TIMER)
void cf_catch_up(uint32_t ticks) { kernelCatchUp(ticks); }
#endif

FROM_ISR(int, cf_abort_wait, (uint32_t id), id)
#endif

#if CF_HAS(OBJECTS)
static uint32_t nesting; /* Of the recursive mutex. */
static Mutex plain_mutex;

static Mutex* mutex_at(uint32_t mutex) {
  return mutex == CF_MUTEX_WITHOUT_INHERITANCE ? &plain_mutex : &mutexes[mutex];
}

int cf_take_from_isr(uint32_t semaphore) { return semTryTake(&semaphores[semaphore]); }
void cf_semaphore_prioritize(uint32_t semaphore) {
  waitersPrioritize(&semaphores[semaphore].waiters);
}
void cf_semaphore_prioritize_from_isr(uint32_t semaphore) { cf_semaphore_prioritize(semaphore); }
void cf_mutex_prioritize(uint32_t mutex) { waitersPrioritize(&mutex_at(mutex)->waiters); }

int cf_semaphore_delete(uint32_t semaphore) {
  semDelete(&semaphores[semaphore]);
  return 1;
}

int cf_mutex_delete(uint32_t mutex) {
  if (mutex == CF_RECURSIVE_MUTEX) nesting = 0;
  mutexDelete(mutex_at(mutex));
  return 1;
}

uint32_t cf_mutex_owner(uint32_t mutex) {
  const uint32_t owner = mutexOwner(mutex_at(mutex));
  return owner == TASK_COUNT ? 0 : owner == getCurtid() ? 1 : 2;
}
#endif
