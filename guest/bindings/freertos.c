/* The binding of FreeRTOS. It offers what FreeRTOSConfig.h includes. */
#define CF_FREERTOS_SLEEPS (configUSE_TICKLESS_IDLE && CF_HAS(TASKS))
#include "freertos_support.h"
/* After FreeRTOS.h. */
#include "ctxfuzz_contents.h"
#include "semphr.h"

#if !INCLUDE_vTaskDelay
#error "ctxfuzz needs INCLUDE_vTaskDelay: set it to 1 in FreeRTOSConfig.h"
#endif

/* Otherwise a task cannot enter a critical section, nor read the kernel's memory. */
#define IS_PRIVILEGED (!portUSING_MPU_WRAPPERS)

/* The second version of the wrappers has a limit on the number of objects. */
#if !IS_PRIVILEGED && !configUSE_MPU_WRAPPERS_V1 && \
    configPROTECTED_KERNEL_OBJECT_POOL_SIZE < 32 && \
    (CF_PARTS & ~(CF_PART_TASKS | CF_PART_NOTIFY | CF_PART_OBJECTS | CF_PART_BYTE_POOL)) != 0
#error "this part needs a configPROTECTED_KERNEL_OBJECT_POOL_SIZE of 32"
#endif

#define SEMAPHORE_LIMIT (configUSE_COUNTING_SEMAPHORES ? 1000 : 1)

#define HAS_RECURSIVE_MUTEX (CF_HAS(OBJECTS) && configUSE_MUTEXES && configUSE_RECURSIVE_MUTEXES)
#define HAS_BOUNDED_SEMAPHORE (CF_HAS(OBJECTS) && configUSE_COUNTING_SEMAPHORES)
#define IS_AT_LEAST(major, minor) \
  (tskKERNEL_VERSION_MAJOR * 100 + tskKERNEL_VERSION_MINOR >= major * 100 + minor)

/* The timer task must outrank all others, and have room for what handlers ask of it. */
#if CF_HAS(TIMER) && configUSE_TIMERS && configUSE_PREEMPTION && configMAX_PRIORITIES > 3
#if configTIMER_QUEUE_LENGTH > 4 && \
    (INCLUDE_vTaskPrioritySet || configTIMER_TASK_PRIORITY == configMAX_PRIORITIES - 1)
#define HAS_TIMERS 1
#endif
#endif
#ifndef HAS_TIMERS
#define HAS_TIMERS 0
#endif

/* With both kinds of allocation, objects take turns. */
#define IS_STATIC(i) ((i) % 2 == 0 || !configSUPPORT_DYNAMIC_ALLOCATION)
#define HAS_STATIC_BUFFERS (configSUPPORT_STATIC_ALLOCATION && IS_AT_LEAST(11, 0))
#if configSUPPORT_STATIC_ALLOCATION && configSUPPORT_DYNAMIC_ALLOCATION
#define NEW(i, statically, dynamically) (IS_STATIC(i) ? (statically) : (dynamically))
#elif configSUPPORT_STATIC_ALLOCATION
#define NEW(i, statically, dynamically) (statically)
#else
#define NEW(i, statically, dynamically) (dynamically)
#endif

/* Runs a statement of a handler's that sets `woken`. */
#define IN_HANDLER(statement)   \
  do {                          \
    BaseType_t woken = pdFALSE; \
    statement;                  \
    portYIELD_FROM_ISR(woken);  \
  } while (0)

const struct cf_binding cf_binding = {
    .least_urgent = tskIDLE_PRIORITY + 1,
    .most_urgent = configMAX_PRIORITIES - 1 - HAS_TIMERS,
    .semaphore_limit = SEMAPHORE_LIMIT,
    .application_starts_tick = CF_APPLICATION_STARTS_TICK,
    .bounded_semaphore = HAS_BOUNDED_SEMAPHORE,
    .recursive_mutex = HAS_RECURSIVE_MUTEX,
    .deletes_in_use = CF_OF_FLAGS,
    .timer_task_sets_flags = 1,
    .byte_pool_never_waits = 1,
#ifdef configMESSAGE_BUFFER_LENGTH_TYPE
    .message_overhead = sizeof(configMESSAGE_BUFFER_LENGTH_TYPE),
#endif
    .sleeps = CF_FREERTOS_SLEEPS,
    CF_FREERTOS_SETTINGS,
#if configNUMBER_OF_CORES > 1
    .cores = configNUMBER_OF_CORES,
    .one_priority = !configRUN_MULTIPLE_PRIORITIES,
#ifdef configCORE_ID_REGISTER
    .core_id_register = (uint32_t)configCORE_ID_REGISTER,
#endif
#endif
#if !IS_PRIVILEGED
    .isolates_tasks = 1,
#ifdef configTOTAL_MPU_REGIONS
    .mpu_regions = configTOTAL_MPU_REGIONS,
#endif
    .privileged_calls =
        "cf_create cf_exit cf_terminate cf_set_priority cf_scheduler_lock cf_scheduler_unlock "
        "cf_catch_up cf_semaphore_delete cf_mutex_delete cf_queue_delete cf_queue_reset "
        "cf_flags_delete cf_timer_delete cf_stream_delete cf_stream_reset cf_byte_pool_allocate "
        "cf_byte_pool_free cf_suspend",
#endif
};

static TaskHandle_t tasks[CF_KERNEL_TASKS];
static SemaphoreHandle_t semaphores[CF_SEMAPHORES + 1];

static TickType_t timeout(uint32_t ticks) {
  return ticks == CF_FOREVER ? portMAX_DELAY : (TickType_t)ticks;
}

/* An object that is deleted and made anew must take no more blocks than it had. */
static uint32_t blocks_at_start;
static int leaks_nothing(int made) { return made && allocated[CF_KERNEL_TASKS] <= blocks_at_start; }

static int make_semaphore(uint32_t i) {
#if configSUPPORT_STATIC_ALLOCATION
  static StaticSemaphore_t memory[CF_SEMAPHORES + 1];
#endif
#if configUSE_COUNTING_SEMAPHORES
  const UBaseType_t limit =
      i == CF_BOUNDED_SEMAPHORE ? CF_BOUNDED_SEMAPHORE_LIMIT : SEMAPHORE_LIMIT;
  semaphores[i] = NEW(i, xSemaphoreCreateCountingStatic(limit, 0, &memory[i]),
                      xSemaphoreCreateCounting(limit, 0));
#else
  semaphores[i] = NEW(i, xSemaphoreCreateBinaryStatic(&memory[i]), xSemaphoreCreateBinary());
#endif
  return semaphores[i] != NULL;
}

#if configUSE_MUTEXES
static SemaphoreHandle_t mutexes[CF_MUTEXES + 1];

static int make_mutex(uint32_t i) {
#if configSUPPORT_STATIC_ALLOCATION
  static StaticSemaphore_t memory[CF_MUTEXES + 1];
#endif
#if HAS_RECURSIVE_MUTEX
  if (i == CF_RECURSIVE_MUTEX) {
    mutexes[i] =
        NEW(i, xSemaphoreCreateRecursiveMutexStatic(&memory[i]), xSemaphoreCreateRecursiveMutex());
    return mutexes[i] != NULL;
  }
#endif
  mutexes[i] = NEW(i, xSemaphoreCreateMutexStatic(&memory[i]), xSemaphoreCreateMutex());
  return mutexes[i] != NULL;
}

int cf_mutex_lock(uint32_t mutex, uint32_t ticks) {
#if HAS_RECURSIVE_MUTEX
  if (mutex == CF_RECURSIVE_MUTEX)
    return xSemaphoreTakeRecursive(mutexes[mutex], timeout(ticks)) == pdTRUE;
#endif
  return xSemaphoreTake(mutexes[mutex], timeout(ticks)) == pdTRUE;
}

int cf_mutex_unlock(uint32_t mutex) {
#if HAS_RECURSIVE_MUTEX
  if (mutex == CF_RECURSIVE_MUTEX) return xSemaphoreGiveRecursive(mutexes[mutex]) == pdTRUE;
#endif
  return xSemaphoreGive(mutexes[mutex]) == pdTRUE;
}
#endif

#include "freertos_buffers.h"
#include "freertos_signals.h"
#include "freertos_tasks.h"
#if !IS_PRIVILEGED
#include "freertos_mpu.h"
#endif
#if configNUMBER_OF_CORES > 1
#include "freertos_cores.h"
#endif

void cf_started(void) {
  blocks_at_start = allocated[CF_KERNEL_TASKS];
#if HAS_TIMERS && INCLUDE_vTaskPrioritySet
  vTaskPrioritySet(xTimerGetTimerDaemonTaskHandle(), configMAX_PRIORITIES - 1);
#endif
}

void cf_start(void) {
  uint32_t i;
  for (i = 0; i < CF_SEMAPHORES + HAS_BOUNDED_SEMAPHORE; ++i) (void)make_semaphore(i);
#if configUSE_MUTEXES
  for (i = 0; i < CF_MUTEXES + HAS_RECURSIVE_MUTEX; ++i) (void)make_mutex(i);
#endif
  make_buffers();
  make_signals();
#if !IS_PRIVILEGED
  declare_kernel_memory();
#endif
  cf_create_first_task();
  vTaskStartScheduler();
}

#if IS_PRIVILEGED
#if configSUPPORT_STATIC_ALLOCATION
static int create_statically(uint32_t id, UBaseType_t priority, TaskFunction_t entry, void* stack,
                             uint32_t size) {
  static StaticTask_t memory[CF_KERNEL_TASKS];
  tasks[id] =
      xTaskCreateStatic(entry, "t", size / sizeof(StackType_t), NULL, priority, stack, &memory[id]);
  return tasks[id] != NULL;
}
#endif

#if configSUPPORT_DYNAMIC_ALLOCATION
static int create_dynamically(uint32_t id, UBaseType_t priority, TaskFunction_t entry, void* stack,
                              uint32_t size) {
  BaseType_t created;
  /* No other task may take the offer. */
  vTaskSuspendAll();
  if (allocated[id] != 0) cf_assertion_failed(); /* The last task of this id was never freed. */
  allocating_for = id;
  offered_stack = stack;
  offered_size = size;
  created = xTaskCreate(entry, "t", size / sizeof(StackType_t), NULL, priority, &tasks[id]);
  allocating_for = CF_KERNEL_TASKS;
  (void)xTaskResumeAll();
  return created == pdPASS;
}
#endif

int cf_create(uint32_t id, int32_t priority, void (*entry)(void), void* stack, uint32_t size) {
  return NEW(CF_HAS(TASKS) ? id : 0,
             create_statically(id, (UBaseType_t)priority, (TaskFunction_t)entry, stack, size),
             create_dynamically(id, (UBaseType_t)priority, (TaskFunction_t)entry, stack, size));
}
#endif

void cf_yield(void) { taskYIELD(); }

int cf_delay(uint32_t ticks) {
  vTaskDelay((TickType_t)ticks);
  return 1;
}

int cf_take(uint32_t semaphore, uint32_t ticks) {
  return xSemaphoreTake(semaphores[semaphore], timeout(ticks)) == pdTRUE;
}

int cf_give(uint32_t semaphore) { return xSemaphoreGive(semaphores[semaphore]) == pdTRUE; }

uint32_t cf_semaphore_count(uint32_t semaphore) {
  return uxQueueMessagesWaiting(semaphores[semaphore]);
}

int cf_give_from_isr(uint32_t semaphore) {
  BaseType_t given;
  IN_HANDLER(given = xSemaphoreGiveFromISR(semaphores[semaphore], &woken));
  return given == pdTRUE;
}

void cf_scheduler_lock(void) { vTaskSuspendAll(); }
void cf_scheduler_unlock(void) { (void)xTaskResumeAll(); }

#if INCLUDE_vTaskDelete
void cf_exit(uint32_t own_id) {
  (void)own_id;
  vTaskDelete(NULL);
}
#endif

#if INCLUDE_vTaskPrioritySet
void cf_set_priority(uint32_t id, int32_t priority) {
  vTaskPrioritySet(tasks[id], (UBaseType_t)priority);
}
#endif

#if INCLUDE_vTaskSuspend
#if IS_PRIVILEGED
void cf_suspend(uint32_t id) { vTaskSuspend(tasks[id]); }
#endif
void cf_resume(uint32_t id) { vTaskResume(tasks[id]); }

#if INCLUDE_xTaskResumeFromISR
void cf_resume_from_isr(uint32_t id) {
  const BaseType_t woken = xTaskResumeFromISR(tasks[id]);
  portYIELD_FROM_ISR(woken);
}
#endif
#endif
