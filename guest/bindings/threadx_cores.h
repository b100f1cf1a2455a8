/* The part of ThreadX's binding for ThreadX SMP. */

VOID _tx_thread_smp_initialize_wait(VOID);

void cf_start_core(uint32_t core) {
  (void)core;
  cf_enter_supervisor_mode();
  _tx_thread_smp_initialize_wait();
}

/* A handler that gets the protection while the code below it waits for that leaves it to that
   code, with a count of 0, which is then never released. This does what a preemption would. */
extern TX_THREAD_SMP_PROTECT _tx_thread_smp_protection;
extern ULONG _tx_thread_smp_protect_wait_counts[] __attribute__((weak));
CF_KEEP(ctxfuzz_after_interrupt);
void ctxfuzz_after_interrupt(void);
void ctxfuzz_after_interrupt(void) {
  volatile TX_THREAD_SMP_PROTECT* const protection = &_tx_thread_smp_protection;
  const ULONG core = TX_SMP_CORE_ID;
  if (_tx_thread_smp_protect_wait_counts == TX_NULL ||
      _tx_thread_smp_protect_wait_counts[core] == 0 ||
      protection->tx_thread_smp_protect_core != core ||
      protection->tx_thread_smp_protect_count != 0 || !cf_waives("handler-leaks-protection"))
    return;
  *(volatile ULONG*)&_tx_thread_smp_protect_wait_counts[core] = 0;
  protection->tx_thread_smp_protect_core = 0xffffffff;
  protection->tx_thread_smp_protect_in_force = 0;
  __asm__ volatile("sev");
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
