/* The binding of FreeRTOS. It offers what FreeRTOSConfig.h includes. */
#include "freertos_support.h"
/* After FreeRTOS.h. */
#include "semphr.h"

#if !INCLUDE_vTaskDelay
#error "ctxfuzz needs INCLUDE_vTaskDelay: set it to 1 in FreeRTOSConfig.h"
#endif

#define SEMAPHORE_LIMIT (configUSE_COUNTING_SEMAPHORES ? 1000 : 1)

const struct cf_binding cf_binding = {
    .least_urgent = tskIDLE_PRIORITY + 1,
    .most_urgent = configMAX_PRIORITIES - 1,
    .semaphore_limit = SEMAPHORE_LIMIT,
    .application_starts_tick = CF_APPLICATION_STARTS_TICK,
    CF_FREERTOS_SETTINGS,
};

static TaskHandle_t tasks[CF_KERNEL_TASKS];
static SemaphoreHandle_t semaphores[CF_SEMAPHORES];

#if configSUPPORT_STATIC_ALLOCATION
static StaticSemaphore_t queue_memory[CF_SEMAPHORES + CF_MUTEXES];
#define NEW_COUNTING(i) xSemaphoreCreateCountingStatic(SEMAPHORE_LIMIT, 0, &queue_memory[i])
#define NEW_BINARY(i) xSemaphoreCreateBinaryStatic(&queue_memory[i])
#define NEW_MUTEX(i) xSemaphoreCreateMutexStatic(&queue_memory[CF_SEMAPHORES + i])
#else
#define NEW_COUNTING(i) xSemaphoreCreateCounting(SEMAPHORE_LIMIT, 0)
#define NEW_BINARY(i) xSemaphoreCreateBinary()
#define NEW_MUTEX(i) xSemaphoreCreateMutex()
#endif

static TickType_t timeout(uint32_t ticks) {
  return ticks == CF_FOREVER ? portMAX_DELAY : (TickType_t)ticks;
}

#if configUSE_MUTEXES
static SemaphoreHandle_t mutexes[CF_MUTEXES];

int cf_mutex_lock(uint32_t mutex, uint32_t ticks) {
  return xSemaphoreTake(mutexes[mutex], timeout(ticks)) == pdTRUE;
}
int cf_mutex_unlock(uint32_t mutex) { return xSemaphoreGive(mutexes[mutex]) == pdTRUE; }
#endif

void cf_start(void) {
  int i;
  for (i = 0; i < CF_SEMAPHORES; ++i) {
#if configUSE_COUNTING_SEMAPHORES
    semaphores[i] = NEW_COUNTING(i);
#else
    semaphores[i] = NEW_BINARY(i);
#endif
  }
#if configUSE_MUTEXES
  for (i = 0; i < CF_MUTEXES; ++i) mutexes[i] = NEW_MUTEX(i);
#endif
  cf_create_first_task();
  vTaskStartScheduler();
}

int cf_create(uint32_t id, int32_t priority, void (*entry)(void), void* stack, uint32_t size) {
#if configSUPPORT_STATIC_ALLOCATION
  static StaticTask_t task_memory[CF_KERNEL_TASKS];
  tasks[id] = xTaskCreateStatic((TaskFunction_t)entry, "", size / sizeof(StackType_t), NULL,
                                (UBaseType_t)priority, stack, &task_memory[id]);
  return tasks[id] != NULL;
#else
  BaseType_t created;
  /* No other task may take the offer. */
  vTaskSuspendAll();
  offered_stack = stack;
  offered_size = size;
  created = xTaskCreate((TaskFunction_t)entry, "", size / sizeof(StackType_t), NULL,
                        (UBaseType_t)priority, &tasks[id]);
  (void)xTaskResumeAll();
  return created == pdPASS;
#endif
}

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
  BaseType_t woken = pdFALSE;
  const BaseType_t given = xSemaphoreGiveFromISR(semaphores[semaphore], &woken);
  portYIELD_FROM_ISR(woken);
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
void cf_suspend(uint32_t id) { vTaskSuspend(tasks[id]); }
void cf_resume(uint32_t id) { vTaskResume(tasks[id]); }

#if INCLUDE_xTaskResumeFromISR
void cf_resume_from_isr(uint32_t id) {
  const BaseType_t woken = xTaskResumeFromISR(tasks[id]);
  portYIELD_FROM_ISR(woken);
}
#endif
#endif
