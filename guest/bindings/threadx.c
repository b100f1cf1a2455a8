/* The binding of ThreadX, which has no public scheduler lock. */
#include "ctxfuzz_binding.h"
#include "ctxfuzz_contents.h"
#include "tx_api.h"

#define SLICE_TICKS 3

#ifdef TX_PORT_USE_BASEPRI
#define CEILING TX_PORT_BASEPRI
#else
#define CEILING 0
#endif

#if __ARM_ARCH_PROFILE == 'M'
CF_HANDLER(PendSV_Handler, __tx_PendSVHandler);
CF_HANDLER(SysTick_Handler, _tx_timer_interrupt);
#else
#include "threadx_interrupts.h"
#endif

const struct cf_binding cf_binding = {
    .least_urgent = TX_MAX_PRIORITIES > 256 ? 255 : TX_MAX_PRIORITIES - 1,
    .most_urgent = 1, /* 0 is the timer thread's. */
    .slice_ticks = SLICE_TICKS,
    .max_call_priority = CEILING,
    .tick_counter = "_tx_timer_system_clock",
    .application_starts_tick = 1, /* In the board's _tx_initialize_low_level. */
    .bounded_semaphore = CF_HAS(OBJECTS),
    .recursive_mutex = CF_HAS(OBJECTS),
    .mutex_without_inheritance = CF_HAS(OBJECTS),
    .deletes_in_use = CF_OF_ALL,
#if __ARM_ARCH_PROFILE != 'M'
    .priority_bits = 5,
    .gic_distributor = CF_GIC_DISTRIBUTOR,
    .gic_cpu_interface = CF_GIC_CPU_INTERFACE,
    .scheduler_function = "_tx_thread_schedule",
    .integer_only = !SAVES_FP,
#endif
#ifdef TX_THREAD_SMP_MAX_CORES
    .cores = TX_THREAD_SMP_MAX_CORES,
    .unpreemptible_runs_alone = 1,
#ifdef TX_THREAD_SMP_EQUAL_PRIORITY
    .one_priority = 1,
#endif
#endif
};

static TX_THREAD threads[CF_KERNEL_TASKS];
static TX_SEMAPHORE semaphores[CF_SEMAPHORES + CF_HAS(OBJECTS)];
static TX_MUTEX mutexes[CF_MUTEXES + 2 * CF_HAS(OBJECTS)];

#define COUNT(array) (sizeof array / sizeof array[0])

/* A control block need not start out as zeros. */
static void* spoilt(void* block, uint32_t size) {
  volatile uint32_t* const words = (volatile uint32_t*)block;
  for (size /= 4; size > 0; --size) words[size - 1] = 0xcdcdcdcd;
  return block;
}
#define SPOILT(block) spoilt(&block, sizeof block)

/* A put, a send or a set that succeeds must call back the function that its object was given. */
#if CF_HAS(OBJECTS) && !defined(TX_DISABLE_NOTIFY_CALLBACKS)
static volatile uint32_t notified;

static VOID on_change(VOID* object) {
  TX_INTERRUPT_SAVE_AREA(void) object;
  TX_DISABLE
  notified = notified + 1;
  TX_RESTORE
}

#define CALLS_BACK(function, type, object) \
  (function(object, (VOID(*)(type*))on_change) == TX_SUCCESS)

static int is_notified(uint32_t before, UINT status) {
  if (status == TX_SUCCESS && notified == before) cf_assertion_failed();
  return status == TX_SUCCESS;
}

#define RETURN_NOTIFYING(call)        \
  do {                                \
    const uint32_t before = notified; \
    return is_notified(before, call); \
  } while (0)
#else
#define CALLS_BACK(function, type, object) 1
#define RETURN_NOTIFYING(call) return (call) == TX_SUCCESS
#endif

static int make_semaphore(uint32_t i) {
  return tx_semaphore_create(SPOILT(semaphores[i]), TX_NULL, 0) == TX_SUCCESS &&
         CALLS_BACK(tx_semaphore_put_notify, TX_SEMAPHORE, &semaphores[i]);
}

static int make_mutex(uint32_t i) {
  const UINT inherits = i == CF_MUTEX_WITHOUT_INHERITANCE ? TX_NO_INHERIT : TX_INHERIT;
  return tx_mutex_create(SPOILT(mutexes[i]), TX_NULL, inherits) == TX_SUCCESS;
}

#include "threadx_objects.h"
#include "threadx_tasks.h"
#ifdef TX_THREAD_SMP_MAX_CORES
#include "threadx_cores.h"
#endif

#if __ARM_ARCH_PROFILE == 'M' && !CF_IMAGE
/* Each board has its own. PendSV must be the least urgent, and SysTick more urgent than it, since
   ThreadX idles inside PendSV. */
__attribute__((weak)) VOID _tx_initialize_low_level(VOID) {
  __asm__ volatile("cpsid i" : : : "memory");
  *(volatile uint32_t*)0xe000ed1c = 0xff000000;
  *(volatile uint32_t*)0xe000ed20 = (uint32_t)(CEILING > 0x40 ? CEILING : 0x40) << 24 | 0xff0000;
}
#endif

CF_KEPT VOID CF_REPLACE(tx_application_define)(VOID* unused_memory) {
  uint32_t i;
  (void)unused_memory;
  for (i = 0; i < COUNT(semaphores); ++i) (void)make_semaphore(i);
  for (i = 0; i < COUNT(mutexes); ++i) (void)make_mutex(i);
  make_objects();
  cf_create_first_task();
}

void cf_start(void) {
#if __ARM_ARCH_PROFILE != 'M'
  cf_enter_supervisor_mode();
#endif
#ifdef TX_THREAD_SMP_MAX_CORES
  cf_release_cores();
#endif
  tx_kernel_enter();
}

int cf_create(uint32_t id, int32_t priority, void (*entry)(void), void* stack, uint32_t size) {
#if CF_HAS(TASKS)
  if (can_restart(id, size)) {
#if __ARM_ARCH_PROFILE != 'M' && SAVES_FP
    volatile ULONG* const has_fp_context = (volatile ULONG*)((char*)&threads[id] + FP_FLAG_OFFSET);
    if (*has_fp_context && cf_waives("reset-keeps-fp-context")) *has_fp_context = 0;
#endif
#ifdef TX_THREAD_SMP_MAX_CORES
    cf_set_affinity(id, TX_THREAD_SMP_CORE_MASK);
#endif
    return restart(&threads[id], (UINT)priority);
  }
#endif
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
int cf_give(uint32_t semaphore) {
#if CF_HAS(OBJECTS)
  if (semaphore == CF_BOUNDED_SEMAPHORE) {
    RETURN_NOTIFYING(tx_semaphore_ceiling_put(&semaphores[semaphore], CF_BOUNDED_SEMAPHORE_LIMIT));
  }
#endif
  RETURN_NOTIFYING(tx_semaphore_put(&semaphores[semaphore]));
}
int cf_give_from_isr(uint32_t semaphore) { return cf_give(semaphore); }

/* From the control block, since a build may leave tx_semaphore_info_get out. */
uint32_t cf_semaphore_count(uint32_t semaphore) { return semaphores[semaphore].tx_semaphore_count; }

int cf_mutex_lock(uint32_t mutex, uint32_t ticks) {
  return tx_mutex_get(&mutexes[mutex], ticks) == TX_SUCCESS;
}
int cf_mutex_unlock(uint32_t mutex) { return tx_mutex_put(&mutexes[mutex]) == TX_SUCCESS; }
