/* The binding of the project's second kernel, which ctxfuzz knows only through this file. */
#include "ctxfuzz_binding.h"
#include "os.h"

CF_KEEP(os_switch);

const struct cf_binding cf_binding = {
    .least_urgent = OS_PRIORITIES - 1,
    .most_urgent = 0,
    .slice_ticks = OS_SLICE_TICKS,
    .tick_counter = "os_time",
};

static os_sem semaphores[CF_SEMAPHORES];
static os_mutex mutexes[CF_MUTEXES];

void cf_start(void) {
  int i;
  os_init();
  for (i = 0; i < CF_MUTEXES; ++i) os_mutex_init(&mutexes[i]);
  cf_create_first_task();
  os_start();
}

int cf_create(uint32_t id, int32_t priority, void (*entry)(void), void* stack, uint32_t size) {
  os_create(id, (uint32_t)priority, entry, (char*)stack + size);
  return 1;
}
void cf_exit(uint32_t own_id) {
  (void)own_id;
  os_exit();
}
void cf_yield(void) { os_yield(); }
void cf_suspend(uint32_t id) { os_suspend(id); }
void cf_resume(uint32_t id) { os_resume(id); }
void cf_resume_from_isr(uint32_t id) { os_resume_from_isr(id); }
void cf_set_priority(uint32_t id, int32_t priority) { os_set_priority(id, (uint32_t)priority); }
int cf_delay(uint32_t ticks) {
  os_delay(ticks);
  return 1;
}
int cf_take(uint32_t semaphore, uint32_t ticks) { return os_sem_take(&semaphores[semaphore], ticks); }
int cf_give(uint32_t semaphore) {
  os_sem_give(&semaphores[semaphore]);
  return 1;
}
int cf_give_from_isr(uint32_t semaphore) {
  os_sem_give_from_isr(&semaphores[semaphore]);
  return 1;
}
uint32_t cf_semaphore_count(uint32_t semaphore) { return semaphores[semaphore].count; }
int cf_mutex_lock(uint32_t mutex, uint32_t ticks) { return os_mutex_lock(&mutexes[mutex], ticks); }
int cf_mutex_unlock(uint32_t mutex) {
  os_mutex_unlock(&mutexes[mutex]);
  return 1;
}
void cf_scheduler_lock(void) { os_sched_lock(); }
void cf_scheduler_unlock(void) { os_sched_unlock(); }
