/* MiniRTOS, the tutorial's kernel: preemptive, with fixed priorities, for a Cortex-M3. */
#ifndef MINIRTOS_H_
#define MINIRTOS_H_

#include <stdbool.h>
#include <stdint.h>

#define OS_MAX_TASKS 8
#define OS_FOREVER 0xffffffffu

typedef struct {
  volatile uint32_t count;
} os_sem;

/* Ids are below OS_MAX_TASKS. Priorities run from 1 to 7, which is the most urgent. */
void os_create(uint32_t id, int priority, void (*entry)(void), void *stack, uint32_t size);
void os_start(void);

void os_yield(void);
void os_delay(uint32_t ticks);

/* Returns false if `ticks` pass first. */
bool os_sem_take(os_sem *sem, uint32_t ticks);
/* For tasks and interrupt handlers alike. */
void os_sem_give(os_sem *sem);

#endif
