/* The part of ThreadX's binding for ThreadX SMP. */

VOID _tx_thread_smp_initialize_wait(VOID);

void cf_start_core(uint32_t core) {
  (void)core;
  cf_enter_supervisor_mode();
  _tx_thread_smp_initialize_wait();
}

void cf_set_affinity(uint32_t id, uint32_t cores) {
  (void)tx_thread_smp_core_exclude(&threads[id], ~cores & TX_THREAD_SMP_CORE_MASK);
}

#ifndef TX_DISABLE_PREEMPTION_THRESHOLD
static void set_own_threshold(int raised) {
  TX_THREAD* const self = tx_thread_identify();
  UINT old;
  (void)tx_thread_preemption_change(
      self, raised ? (UINT)cf_binding.most_urgent : self->tx_thread_user_priority, &old);
}

void cf_preemption_disable(void) { set_own_threshold(1); }
void cf_preemption_enable(void) { set_own_threshold(0); }
#endif
