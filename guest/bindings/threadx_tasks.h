/* The part of ThreadX's binding for other threads, time, and the lives of semaphores and mutexes.
 */

#if CF_HAS(TASKS)
/* Half of the threads that have ended start again, where the others are deleted and made anew. */
static int can_restart(uint32_t id, uint32_t size) {
  static uint32_t sizes[CF_KERNEL_TASKS];
  const uint32_t before = sizes[id];
  sizes[id] = size;
  return id % 2 == 1 && before == size;
}

static int restart(TX_THREAD* thread, UINT priority) {
  UINT old_priority;
  ULONG old_slice = 0;
  return tx_thread_reset(thread) == TX_SUCCESS &&
         tx_thread_priority_change(thread, priority, &old_priority) == TX_SUCCESS &&
         tx_thread_time_slice_change(thread, SLICE_TICKS, &old_slice) == TX_SUCCESS &&
         old_slice == SLICE_TICKS && tx_thread_resume(thread) == TX_SUCCESS;
}

int cf_terminate(uint32_t id) { return tx_thread_terminate(&threads[id]) == TX_SUCCESS; }
int cf_abort_wait(uint32_t id) { return tx_thread_wait_abort(&threads[id]) == TX_SUCCESS; }
int cf_abort_wait_from_isr(uint32_t id) { return cf_abort_wait(id); }
uint32_t cf_tick_count(void) { return tx_time_get(); }
uint32_t cf_tick_count_from_isr(void) { return tx_time_get(); }

/* From the control block, since tx_thread_info_get leaves out what a thread inherits. */
int32_t cf_get_priority(uint32_t id) { return (int32_t)threads[id].tx_thread_priority; }

int cf_is_ready(uint32_t id) {
  UINT state;
  (void)tx_thread_info_get(&threads[id], TX_NULL, &state, TX_NULL, TX_NULL, TX_NULL, TX_NULL,
                           TX_NULL, TX_NULL);
  return state == TX_READY;
}

#ifndef TX_DISABLE_PREEMPTION_THRESHOLD
void cf_threshold_raise(int32_t priority) {
  UINT old;
  (void)tx_thread_preemption_change(tx_thread_identify(), (UINT)priority, &old);
}

void cf_threshold_restore(void) {
  cf_threshold_raise((int32_t)tx_thread_identify()->tx_thread_user_priority);
}
#endif
#endif

#if CF_HAS(OBJECTS)
int cf_take_from_isr(uint32_t semaphore) { return cf_take(semaphore, TX_NO_WAIT); }
void cf_semaphore_prioritize(uint32_t semaphore) {
  (void)tx_semaphore_prioritize(&semaphores[semaphore]);
}
void cf_semaphore_prioritize_from_isr(uint32_t semaphore) { cf_semaphore_prioritize(semaphore); }
void cf_mutex_prioritize(uint32_t mutex) { (void)tx_mutex_prioritize(&mutexes[mutex]); }

int cf_semaphore_delete(uint32_t semaphore) {
  return tx_semaphore_delete(&semaphores[semaphore]) == TX_SUCCESS && make_semaphore(semaphore);
}

int cf_mutex_delete(uint32_t mutex) {
  return tx_mutex_delete(&mutexes[mutex]) == TX_SUCCESS && make_mutex(mutex);
}

uint32_t cf_mutex_owner(uint32_t mutex) {
  ULONG count;
  TX_THREAD* owner;
  (void)tx_mutex_info_get(&mutexes[mutex], TX_NULL, &count, &owner, TX_NULL, TX_NULL, TX_NULL);
  return count == 0 ? 0 : owner == tx_thread_identify() ? 1 : 2;
}
#endif
