/* Tells ctxfuzz how to call MiniRTOS. It is no part of the firmware. */
#include "ctxfuzz_binding.h"
#include "minirtos.h"

const struct cf_binding cf_binding = {.least_urgent = 1, .most_urgent = 7};

CF_KEEP(os_switch); /* Only assembly calls it. */

static os_sem semaphores[CF_SEMAPHORES];

void cf_start(void) {
  cf_create_first_task();
  os_start();
}

int cf_create(uint32_t id, int32_t priority, void (*entry)(void), void *stack, uint32_t size) {
  os_create(id, priority, entry, stack, size);
  return 1;
}

void cf_yield(void) { os_yield(); }

int cf_delay(uint32_t ticks) {
  os_delay(ticks);
  return 1;
}

int cf_take(uint32_t semaphore, uint32_t ticks) { return os_sem_take(&semaphores[semaphore], ticks); }

int cf_give(uint32_t semaphore) {
  os_sem_give(&semaphores[semaphore]);
  return 1;
}

int cf_give_from_isr(uint32_t semaphore) { return cf_give(semaphore); }
