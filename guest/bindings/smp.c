/* The binding of the project's SMP kernel, which ctxfuzz knows only through this file. */
#include "smp.h"

#include "ctxfuzz_binding.h"
#include "ctxfuzz_gic.h"
#include "port.h"

const struct cf_binding cf_binding = {
    .least_urgent = 1,
    .most_urgent = SMP_PRIORITIES - 1,
    .application_starts_tick = 1,
    .cores = SMP_CORES,
    .one_priority = SMP_ONE_PRIORITY,
#if __ARM_ARCH_PROFILE != 'M'
    .priority_bits = 5,
    .gic_distributor = CF_GIC_DISTRIBUTOR,
    .gic_cpu_interface = CF_GIC_CPU_INTERFACE,
#endif
};

#if __ARM_ARCH_PROFILE == 'M'
void cf_core_interrupt(void) { onCoreInterrupt(); }
#else
void irqServe(uint32_t id);
void irqServe(uint32_t id) { cf_handle_interrupt(id, CF_MAY_USE_FPU); }
#endif

static Semaphore semaphores[CF_SEMAPHORES];
static Mutex mutexes[CF_MUTEXES];
static Queue queues[CF_QUEUES];

void cf_start(void) {
  uint32_t i;
  smpInit();
  for (i = 0; i < CF_QUEUES; ++i) queues[i].length = CF_QUEUE_LENGTH(i);
  cf_create_first_task();
  cf_release_cores();
  smpStartCore();
}

void cf_start_core(uint32_t core) {
  (void)core;
  smpStartCore();
}

void cf_tick(void) { smpTick(); }

int cf_create(uint32_t id, int32_t priority, void (*entry)(void), void* stack, uint32_t size) {
  taskCreate(id, (uint32_t)priority, entry, (char*)stack + size);
  return 1;
}
void cf_exit(uint32_t own_id) { taskTerminate(own_id); }
int cf_terminate(uint32_t id) {
  taskTerminate(id);
  return 1;
}
void cf_yield(void) { taskYield(); }
int cf_delay(uint32_t ticks) {
  taskDelay(ticks);
  return 1;
}
void cf_suspend(uint32_t id) { taskSuspend(id); }
void cf_resume(uint32_t id) { taskResume(id, 0); }
void cf_resume_from_isr(uint32_t id) { taskResume(id, 1); }
void cf_set_priority(uint32_t id, int32_t priority) { taskSetPriority(id, (uint32_t)priority); }
void cf_set_affinity(uint32_t id, uint32_t cores) { taskSetAffinity(id, cores); }
void cf_preemption_disable(void) { taskSetPreemptible(0); }
void cf_preemption_enable(void) { taskSetPreemptible(1); }

int cf_take(uint32_t semaphore, uint32_t ticks) {
  return semaphoreTake(&semaphores[semaphore], ticks);
}
int cf_give(uint32_t semaphore) {
  semaphoreGive(&semaphores[semaphore], 0);
  return 1;
}
int cf_give_from_isr(uint32_t semaphore) {
  semaphoreGive(&semaphores[semaphore], 1);
  return 1;
}
int cf_mutex_lock(uint32_t mutex, uint32_t ticks) { return mutexLock(&mutexes[mutex], ticks); }
int cf_mutex_unlock(uint32_t mutex) {
  mutexUnlock(&mutexes[mutex]);
  return 1;
}

int cf_queue_send(uint32_t queue, uint32_t message, uint32_t ticks) {
  return queueSend(&queues[queue], message, ticks, 0);
}
int cf_queue_send_from_isr(uint32_t queue, uint32_t message) {
  return queueSend(&queues[queue], message, 0, 1);
}
uint32_t cf_queue_receive(uint32_t queue, uint32_t ticks) {
  return queueReceive(&queues[queue], ticks);
}
