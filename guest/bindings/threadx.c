/* The binding of ThreadX, which has no public scheduler lock. */
#include "ctxfuzz_binding.h"
#include "tx_api.h"

#define SLICE_TICKS 3

#ifdef TX_PORT_USE_BASEPRI
#define CEILING TX_PORT_BASEPRI
#else
#define CEILING 0
#endif

CF_HANDLER(PendSV_Handler, __tx_PendSVHandler);
CF_HANDLER(SysTick_Handler, _tx_timer_interrupt);

const struct cf_binding cf_binding = {
    .least_urgent = TX_MAX_PRIORITIES > 256 ? 255 : TX_MAX_PRIORITIES - 1,
    .most_urgent = 1, /* 0 is the timer thread's. */
    .slice_ticks = SLICE_TICKS,
    .max_call_priority = CEILING,
    .tick_counter = "_tx_timer_system_clock",
    .application_starts_tick = 1, /* In the board's _tx_initialize_low_level. */
};

static TX_THREAD threads[CF_KERNEL_TASKS];
static TX_SEMAPHORE semaphores[CF_SEMAPHORES];
static TX_MUTEX mutexes[CF_MUTEXES];

/* Each board has its own. PendSV must be the least urgent, and SysTick more urgent than it, since
   ThreadX idles inside PendSV. */
__attribute__((weak)) VOID _tx_initialize_low_level(VOID) {
  __asm__ volatile("cpsid i" : : : "memory");
  *(volatile uint32_t*)0xe000ed1c = 0xff000000;
  *(volatile uint32_t*)0xe000ed20 = (uint32_t)(CEILING > 0x40 ? CEILING : 0x40) << 24 | 0xff0000;
}

VOID tx_application_define(VOID* unused_memory) {
  int i;
  (void)unused_memory;
  for (i = 0; i < CF_SEMAPHORES; ++i) (void)tx_semaphore_create(&semaphores[i], TX_NULL, 0);
  for (i = 0; i < CF_MUTEXES; ++i) (void)tx_mutex_create(&mutexes[i], TX_NULL, TX_INHERIT);
  cf_create_first_task();
}

void cf_start(void) { tx_kernel_enter(); }

int cf_create(uint32_t id, int32_t priority, void (*entry)(void), void* stack, uint32_t size) {
  if (threads[id].tx_thread_id != 0) (void)tx_thread_delete(&threads[id]);
  return tx_thread_create(&threads[id], TX_NULL, (VOID(*)(ULONG))entry, 0, stack, size,
                          (UINT)priority, (UINT)priority, SLICE_TICKS, TX_AUTO_START) == TX_SUCCESS;
}

void cf_exit(uint32_t own_id) { (void)tx_thread_terminate(&threads[own_id]); }
void cf_yield(void) { tx_thread_relinquish(); }
int cf_delay(uint32_t ticks) { return tx_thread_sleep(ticks) == TX_SUCCESS; }
void cf_suspend(uint32_t id) { (void)tx_thread_suspend(&threads[id]); }
void cf_resume(uint32_t id) { (void)tx_thread_resume(&threads[id]); }
void cf_resume_from_isr(uint32_t id) { cf_resume(id); }

void cf_set_priority(uint32_t id, int32_t priority) {
  UINT old;
  (void)tx_thread_priority_change(&threads[id], (UINT)priority, &old);
}

/* CF_FOREVER is TX_WAIT_FOREVER. */
int cf_take(uint32_t semaphore, uint32_t ticks) {
  return tx_semaphore_get(&semaphores[semaphore], ticks) == TX_SUCCESS;
}
int cf_give(uint32_t semaphore) { return tx_semaphore_put(&semaphores[semaphore]) == TX_SUCCESS; }
int cf_give_from_isr(uint32_t semaphore) { return cf_give(semaphore); }

/* From the control block, since a build may leave tx_semaphore_info_get out. */
uint32_t cf_semaphore_count(uint32_t semaphore) { return semaphores[semaphore].tx_semaphore_count; }

int cf_mutex_lock(uint32_t mutex, uint32_t ticks) {
  return tx_mutex_get(&mutexes[mutex], ticks) == TX_SUCCESS;
}
int cf_mutex_unlock(uint32_t mutex) { return tx_mutex_put(&mutexes[mutex]) == TX_SUCCESS; }
