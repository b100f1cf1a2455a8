/* What handlers ask for waits in a ring until PendSV serves it. */
#include "internal.h"

#define RING_SIZE 16

enum { TICK, GIVE, RESUME };

static volatile struct {
  uint32_t kind;
  void* object;
} ring[RING_SIZE];
static volatile uint32_t ring_in;
static volatile uint32_t ring_out;

static void post(uint32_t kind, void* object) {
  uint32_t primask;
  uint32_t slot;
  __asm__ volatile("mrs %0, primask\n\tcpsid i" : "=r"(primask) : : "memory");
  slot = ring_in;
  ring_in = (slot + 1) % RING_SIZE;
  __asm__ volatile("msr primask, %0" : : "r"(primask) : "memory");
  /* PendSV is the least urgent handler, so it cannot see the slot before it is filled. */
  ring[slot].kind = kind;
  ring[slot].object = object;
  os_pend_switch();
}

void SysTick_Handler(void);
void SysTick_Handler(void) { post(TICK, NULL); }

void os_sem_give_from_isr(os_sem* sem) { post(GIVE, sem); }

void os_resume_from_isr(uint32_t id) { post(RESUME, &os_tasks[id]); }

void os_serve_requests(void) {
  while (ring_out != ring_in) {
    const uint32_t kind = ring[ring_out].kind;
    void* object = ring[ring_out].object;
    ring_out = (ring_out + 1) % RING_SIZE;
    if (kind == TICK) {
      os_tick();
    } else if (kind == GIVE) {
      os_sem_release(object);
    } else {
      os_unsuspend(object);
    }
  }
}
