/* The binding of the CMSIS-RTOS2 API. The API does not say how large a control block is, or how the
   kernel is configured, so those come from the kernel underneath when it is one that we know. */
#include <stddef.h>

#include "cmsis_os2.h"
#include "ctxfuzz_binding.h"

#if __has_include("FreeRTOS.h") && __has_include("FreeRTOSConfig.h")

#include "freertos_support.h"
#define SETTINGS CF_FREERTOS_SETTINGS
#define CONTROL_BLOCKS(name, kind, type, count) static type name[count]
typedef StaticTask_t ThreadBlock;
typedef StaticSemaphore_t SemaphoreBlock;
typedef StaticSemaphore_t MutexBlock;
#if !configUSE_MUTEXES || (defined(configUSE_OS2_MUTEX) && !configUSE_OS2_MUTEX)
#define WITHOUT_MUTEXES
#endif
#if defined(configUSE_OS2_THREAD_SUSPEND_RESUME) && !configUSE_OS2_THREAD_SUSPEND_RESUME
#define WITHOUT_SUSPEND
#endif

#elif __has_include("rtx_os.h")

#include "RTX_Config.h"
#include "rtx_os.h"
#define SETTINGS .slice_ticks = OS_ROBIN_ENABLE ? OS_ROBIN_TIMEOUT : 0
#define CONTROL_BLOCKS(name, kind, type, count) \
  static type name[count] __attribute__((section(".bss.os." kind ".cb")))
typedef osRtxThread_t ThreadBlock;
typedef osRtxSemaphore_t SemaphoreBlock;
typedef osRtxMutex_t MutexBlock;

#else
#define SETTINGS
#endif

#ifdef CONTROL_BLOCKS
CONTROL_BLOCKS(thread_blocks, "thread", ThreadBlock, CF_KERNEL_TASKS);
CONTROL_BLOCKS(semaphore_blocks, "semaphore", SemaphoreBlock, CF_SEMAPHORES);
CONTROL_BLOCKS(mutex_blocks, "mutex", MutexBlock, CF_MUTEXES);
#define BLOCK(block) .cb_mem = &block, .cb_size = sizeof block
#else
#define BLOCK(block) .cb_mem = NULL
#endif

const struct cf_binding cf_binding = {.least_urgent = osPriorityLow,
                                      .most_urgent = osPriorityRealtime7,
                                      .semaphore_limit = 1000,
                                      .application_starts_tick = CF_APPLICATION_STARTS_TICK,
                                      SETTINGS};

static osThreadId_t threads[CF_KERNEL_TASKS];
static osSemaphoreId_t semaphores[CF_SEMAPHORES];

/* CF_FOREVER is osWaitForever. */
#ifndef WITHOUT_MUTEXES
static osMutexId_t mutexes[CF_MUTEXES];

int cf_mutex_lock(uint32_t mutex, uint32_t ticks) {
  return osMutexAcquire(mutexes[mutex], ticks) == osOK;
}
int cf_mutex_unlock(uint32_t mutex) { return osMutexRelease(mutexes[mutex]) == osOK; }
#endif

void cf_start(void) {
  int i;
  (void)osKernelInitialize();
  for (i = 0; i < CF_SEMAPHORES; ++i) {
    const osSemaphoreAttr_t attributes = {BLOCK(semaphore_blocks[i])};
    semaphores[i] = osSemaphoreNew(cf_binding.semaphore_limit, 0, &attributes);
    if (semaphores[i] == NULL) cf_assertion_failed();
  }
#ifndef WITHOUT_MUTEXES
  for (i = 0; i < CF_MUTEXES; ++i) {
    const osMutexAttr_t attributes = {.attr_bits = osMutexPrioInherit, BLOCK(mutex_blocks[i])};
    mutexes[i] = osMutexNew(&attributes);
    if (mutexes[i] == NULL) cf_assertion_failed();
  }
#endif
  cf_create_first_task();
  (void)osKernelStart();
}

int cf_create(uint32_t id, int32_t priority, void (*entry)(void), void* stack, uint32_t size) {
  const osThreadAttr_t attributes = {.priority = (osPriority_t)priority,
                                     .stack_mem = stack,
                                     .stack_size = size,
                                     BLOCK(thread_blocks[id])};
  threads[id] = osThreadNew((osThreadFunc_t)entry, NULL, &attributes);
  return threads[id] != NULL;
}

/* With FreeRTOS's heap_1, the wrapper's osThreadExit spins instead. */
#ifndef USE_FreeRTOS_HEAP_1
void cf_exit(uint32_t own_id) {
  (void)own_id;
  osThreadExit();
}
#endif

#ifndef WITHOUT_SUSPEND
void cf_suspend(uint32_t id) { (void)osThreadSuspend(threads[id]); }
void cf_resume(uint32_t id) { (void)osThreadResume(threads[id]); }
#endif

void cf_yield(void) { (void)osThreadYield(); }
int cf_delay(uint32_t ticks) { return osDelay(ticks) == osOK; }

void cf_set_priority(uint32_t id, int32_t priority) {
  (void)osThreadSetPriority(threads[id], (osPriority_t)priority);
}

int cf_take(uint32_t semaphore, uint32_t ticks) {
  return osSemaphoreAcquire(semaphores[semaphore], ticks) == osOK;
}
int cf_give(uint32_t semaphore) { return osSemaphoreRelease(semaphores[semaphore]) == osOK; }
uint32_t cf_semaphore_count(uint32_t semaphore) {
  return osSemaphoreGetCount(semaphores[semaphore]);
}
int cf_give_from_isr(uint32_t semaphore) { return cf_give(semaphore); }

void cf_scheduler_lock(void) { (void)osKernelLock(); }
void cf_scheduler_unlock(void) { (void)osKernelUnlock(); }
