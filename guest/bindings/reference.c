/* The binding of the project's own kernel. */
#include "ctxfuzz_binding.h"
#include "kernel.h"

CF_KEEP(curtid);
CF_KEEP(taskPick);

const struct cf_binding cf_binding = {
    .least_urgent = 0,
    .most_urgent = PRIORITY_COUNT - 1,
    .slice_ticks = SLICE_TICKS,
    .max_call_priority = KERNEL_CEILING,
    .tick_counter = "tickCount",
    .application_starts_tick = 1,
};

void cf_start(void) { cf_create_first_task(); }

int cf_create(uint32_t id, int32_t priority, void (*entry)(void), void* stack, uint32_t size) {
  if (id == 0) {
    kernelStart((uint32_t)priority, entry, (char*)stack + size);
  } else {
    taskCreate(id, (uint32_t)priority, entry, (char*)stack + size);
  }
  return 1;
}

void cf_exit(uint32_t own_id) {
  (void)own_id;
  taskExit();
}
void cf_yield(void) { taskYield(); }
void cf_suspend(uint32_t id) { taskSuspend(id); }
void cf_resume(uint32_t id) { taskResume(id); }
void cf_set_priority(uint32_t id, int32_t priority) { taskSetPriority(id, (uint32_t)priority); }

#if KERNEL_PREEMPTIVE

#if __ARM_ARCH_PROFILE == 'M'
#define IN_HANDLER(call) call
#else
extern uint32_t handlerDepth;
#define IN_HANDLER(call) (++handlerDepth, call, --handlerDepth)
#endif

static Semaphore semaphores[CF_SEMAPHORES];
static Mutex mutexes[CF_MUTEXES];

void SysTick_Handler(void);
void SysTick_Handler(void) { IN_HANDLER(kernelTick()); }

int cf_delay(uint32_t ticks) {
  taskDelay(ticks);
  return 1;
}
int cf_take(uint32_t semaphore, uint32_t ticks) { return semTake(&semaphores[semaphore], ticks); }
int cf_give(uint32_t semaphore) {
  semGive(&semaphores[semaphore]);
  return 1;
}
uint32_t cf_semaphore_count(uint32_t semaphore) { return semaphores[semaphore].count; }
int cf_give_from_isr(uint32_t semaphore) {
  IN_HANDLER(semGive(&semaphores[semaphore]));
  return 1;
}
void cf_resume_from_isr(uint32_t id) { IN_HANDLER(taskResume(id)); }
int cf_mutex_lock(uint32_t mutex, uint32_t ticks) { return mutexLock(&mutexes[mutex], ticks); }
int cf_mutex_unlock(uint32_t mutex) {
  mutexUnlock(&mutexes[mutex]);
  return 1;
}
void cf_scheduler_lock(void) { schedLock(); }
void cf_scheduler_unlock(void) { schedUnlock(); }

#endif
