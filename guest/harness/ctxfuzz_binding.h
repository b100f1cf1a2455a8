/* What a binding gives ctxfuzz: a description of the kernel, and one function for each operation.
   docs/reference/bindings.md is the manual. Tasks, semaphores and mutexes go by small numbers, priorities
   by the kernel's own. A function that returns int gives 1 for success and 0 for failure. */
#ifndef CTXFUZZ_BINDING_H_
#define CTXFUZZ_BINDING_H_

#include <stdint.h>

#define CF_TASKS 32
#ifndef CF_KERNEL_TASKS
#define CF_KERNEL_TASKS 8 /* Ids are below this. One scenario of `bench` makes it 31. */
#endif
#define CF_SEMAPHORES 3
#define CF_MUTEXES 3
#define CF_FOREVER 0xffffffffu

/* For the built-in bindings of kernels that normally start SysTick themselves. */
#ifndef CF_APPLICATION_STARTS_TICK
#define CF_APPLICATION_STARTS_TICK 0
#endif

/* Names a symbol that only assembly refers to, which link-time optimisation would drop. */
#define CF_KEEP(symbol) const char cf_keep_##symbol = 0

/* If the kernel has no `vector`, such as PendSV_Handler, but has `own`, that is the handler. */
#define CF_HANDLER(vector, own) const char cf_alias_##vector##_is_##own = 0

/* New fields go at the end, and zero is always their default. */
struct cf_binding {
  int32_t least_urgent; /* The priorities that tasks may have. Either may be the larger. */
  int32_t most_urgent;
  uint32_t slice_ticks;       /* The time slice. 0 if there is none. */
  uint32_t never_preempts;    /* 1 if a task runs until it yields or blocks. */
  uint32_t priority_bits;     /* Of the NVIC. 0 for 8, or for 2 on a Cortex-M0. */
  uint32_t max_call_priority; /* The most urgent NVIC priority (0-255) that may call the kernel. */
  uint32_t semaphore_limit;   /* The most that a semaphore can count. 0 for no limit. */
  char tick_counter[32];      /* A variable to set, so that time can start just short of a wrap. */
  /* 1 if the kernel does not start SysTick itself. Ticks then come whether or not it runs. */
  uint32_t application_starts_tick;
};
extern const struct cf_binding cf_binding;

/* Required. cf_start sets the kernel up, makes the semaphores (empty) and the mutexes (free, with
   priority inheritance), calls cf_create_first_task, and starts the scheduler. */
void cf_start(void);
int cf_create(uint32_t id, int32_t priority, void (*entry)(void), void* stack, uint32_t size);
void cf_yield(void);
int cf_delay(uint32_t ticks);
int cf_take(uint32_t semaphore, uint32_t ticks);
int cf_give_from_isr(uint32_t semaphore);

/* Optional. Each one that is defined gets fuzzed. */
void cf_exit(uint32_t own_id);
void cf_suspend(uint32_t id);
void cf_resume(uint32_t id);
void cf_resume_from_isr(uint32_t id);
void cf_set_priority(uint32_t id, int32_t priority);
int cf_give(uint32_t semaphore);
uint32_t cf_semaphore_count(uint32_t semaphore);
int cf_mutex_lock(uint32_t mutex, uint32_t ticks);
int cf_mutex_unlock(uint32_t mutex);
void cf_scheduler_lock(void);
void cf_scheduler_unlock(void);

/* ctxfuzz provides these. */
void cf_create_first_task(void);
int cf_is_task_stack(const void* memory);
void cf_assertion_failed(void) __attribute__((noreturn));

#endif
