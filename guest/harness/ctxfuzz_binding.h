/* What a binding gives ctxfuzz: a description of the kernel, and one function for each operation.
   docs/reference/bindings.md is the manual. Tasks, semaphores and mutexes go by small numbers,
   priorities by the kernel's own. A function that returns int gives 1 for success and 0 for
   failure. */
#ifndef CTXFUZZ_BINDING_H_
#define CTXFUZZ_BINDING_H_

#include <stdint.h>

/* The copy of this file that `ctxfuzz init` writes makes it 1: your own build compiles the binding.
 */
#define CF_IMAGE 0

#define CF_TASKS 32
#ifndef CF_KERNEL_TASKS
#define CF_KERNEL_TASKS 8 /* Ids are below this. One scenario of `bench` makes it 31. */
#endif
#define CF_SEMAPHORES 3
#define CF_MUTEXES 3
#define CF_FOREVER 0xffffffffu

/* Special semaphores and mutexes, for a binding that says in cf_binding that it has them. */
#define CF_BOUNDED_SEMAPHORE 3
#define CF_BOUNDED_SEMAPHORE_LIMIT 2
#define CF_RECURSIVE_MUTEX 3
#define CF_MUTEX_WITHOUT_INHERITANCE 4

#define CF_QUEUES 3
#define CF_LONGEST_QUEUE 4
#define CF_QUEUE_LENGTH(queue) ((queue) == 0 ? 2u : (queue) == 1 ? 1u : CF_LONGEST_QUEUE)
#define CF_FLAG_GROUPS 2
#define CF_TIMERS 3
#define CF_TIMER_IS_PERIODIC(timer) ((timer) % 2 == 1)
#define CF_BLOCKS 6         /* What is allocated from a pool goes by a number below this. */
#define CF_BLOCKS_IN_POOL 2 /* Of the block pool. */
#define CF_WHOLE_POOL 5     /* In the byte pool, this one leaves no room for any other. */
#define CF_STREAMS 2
#define CF_MESSAGE_BUFFER 1 /* The other is a stream of bytes. */
#define CF_STREAM_SIZE(stream) ((stream) == CF_MESSAGE_BUFFER ? 20u : 10u)

/* The bits of a wait's mode. */
#define CF_WAIT_FOR_ALL 1
#define CF_CLEAR_ON_EXIT 2

enum { CF_NOTIFY_SET, CF_NOTIFY_OVERWRITE, CF_NOTIFY_IF_READ, CF_NOTIFY_INCREMENT, CF_NOTIFY_NONE };
enum { CF_CLEARS_ON_EXIT, CF_CLEARS_ON_ENTRY, CF_CLEARS_NEVER };

/* For deletes_in_use. */
#define CF_OF_SEMAPHORES 0x02
#define CF_OF_MUTEXES 0x04
#define CF_OF_QUEUES 0x08
#define CF_OF_FLAGS 0x10
#define CF_OF_POOLS 0xc0
#define CF_OF_ALL 0xde

/* Put `#if CF_HAS(QUEUE)` around a family's functions, and ctxfuzz leaves that part out if the
   firmware lacks what it needs. */
#define CF_HAS(part) ((CF_PARTS & CF_PART_##part) != 0)
#define CF_PART_QUEUE 0x001
#define CF_PART_FLAGS 0x002
#define CF_PART_NOTIFY 0x004
#define CF_PART_TIMER 0x008
#define CF_PART_POOL 0x010
#define CF_PART_BYTE_POOL 0x020
#define CF_PART_STREAM 0x040
#define CF_PART_TASKS 0x080
#define CF_PART_OBJECTS 0x100
#ifndef CF_PARTS
#define CF_PARTS 0x1ff
#endif

/* For a kernel that isolates its tasks. Each area is aligned to its size. */
#define CF_PROTECTED_STACK_SIZE 2048
#define CF_TASK_MEMORY_SIZE 256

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
  uint32_t priority_bits;     /* Of the NVIC or GIC. 0 for 8, or for 2 on a Cortex-M0. */
  uint32_t max_call_priority; /* The most urgent priority (0-255) that may call the kernel. */
  uint32_t semaphore_limit;   /* The most that a semaphore can count. 0 for no limit. */
  char tick_counter[32];      /* A variable to set, so that time can start just short of a wrap. */
  /* 1 if the kernel does not start SysTick itself. Ticks then come whether or not it runs. */
  uint32_t application_starts_tick;
  /* 1 for each of the special semaphores and mutexes that cf_start makes. */
  uint32_t bounded_semaphore;
  uint32_t recursive_mutex;
  uint32_t mutex_without_inheritance;
  uint32_t deletes_in_use;        /* The objects that may be deleted while tasks wait for them. */
  uint32_t timer_task_sets_flags; /* 1 if handlers leave that to it. */
  uint32_t byte_pool_never_waits;
  uint32_t message_overhead; /* The bytes that a message buffer adds to each. 0 for 4. */
  uint32_t sleeps;           /* 1 if the idle kernel calls cf_sleep. */
  /* On a Cortex-A or R. See ctxfuzz_gic.h. */
  uint32_t gic_distributor; /* 0 if there is no GIC. */
  uint32_t gic_cpu_interface;
  uint32_t integer_only;       /* 1 if no task may use the FPU. */
  char scheduler_function[32]; /* One that idles on a task's stack, and resumes tasks by a call. */
  /* With an MPU. */
  uint32_t isolates_tasks;    /* 1 if tasks are unprivileged, and reach only their own memory. */
  uint32_t mpu_regions;       /* 0 for 8. */
  char privileged_calls[384]; /* The functions here that make no system call, between spaces. */
  /* With several cores. See ctxfuzz_cores.h. */
  uint32_t cores;            /* 0 for one. */
  uint32_t core_id_register; /* Where the board has a core's number, besides CF_SIO_CPUID. */
  uint32_t one_priority;     /* 1 if tasks of different priorities never run at once. */
  /* 1 if a task that has disabled preemption may keep all others off their cores. */
  uint32_t unpreemptible_runs_alone;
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
void cf_started(void); /* The first task calls this before all else. */
void cf_tick(void);    /* Called in a handler. Without it, that is SysTick_Handler. */
void cf_use_fpu(
    void); /* A task calls this before it uses the FPU, and only then has an FP context. */

/* With several cores. The first is required: each other core calls it after cf_release_cores. */
void cf_start_core(uint32_t core);
void cf_core_interrupt(void); /* On a Cortex-M: the handler of the FIFO and of the doorbell. */
void cf_set_affinity(uint32_t id, uint32_t cores); /* A bit for each that the task may use. */
void cf_preemption_disable(void);                  /* Of the caller. */
void cf_preemption_enable(void);

/* Each cf_..._delete makes the object anew. ctxfuzz_contents.h has what messages are made of. */
int cf_take_from_isr(uint32_t semaphore);
void cf_semaphore_prioritize(uint32_t semaphore);
void cf_semaphore_prioritize_from_isr(uint32_t semaphore);
int cf_semaphore_delete(uint32_t semaphore);
void cf_mutex_prioritize(uint32_t mutex);
int cf_mutex_delete(uint32_t mutex);
uint32_t cf_mutex_owner(uint32_t mutex);

int cf_terminate(uint32_t id);
int cf_join(uint32_t id);
int cf_abort_wait(uint32_t id);
int cf_abort_wait_from_isr(uint32_t id);
int cf_delay_until(uint32_t ticks, uint32_t start);
void cf_threshold_raise(int32_t priority);
void cf_threshold_restore(void);
void cf_catch_up(uint32_t ticks);
uint32_t cf_tick_count(void);
uint32_t cf_tick_count_from_isr(void);
int32_t cf_get_priority(uint32_t id);
int cf_is_ready(uint32_t id);

int cf_queue_send(uint32_t queue, uint32_t message, uint32_t ticks);
int cf_queue_send_from_isr(uint32_t queue, uint32_t message);
int cf_queue_send_to_front(uint32_t queue, uint32_t message, uint32_t ticks);
int cf_queue_send_to_front_from_isr(uint32_t queue, uint32_t message);
int cf_queue_send_urgent(uint32_t queue, uint32_t message, uint32_t ticks);
int cf_queue_send_urgent_from_isr(uint32_t queue, uint32_t message);
int cf_queue_overwrite(uint32_t queue, uint32_t message);
int cf_queue_overwrite_from_isr(uint32_t queue, uint32_t message);
uint32_t cf_queue_receive(uint32_t queue, uint32_t ticks);
uint32_t cf_queue_receive_from_isr(uint32_t queue);
uint32_t cf_queue_peek(uint32_t queue, uint32_t ticks);
uint32_t cf_queue_peek_from_isr(uint32_t queue);
int cf_queue_reset(uint32_t queue);
uint32_t cf_queue_count(uint32_t queue);
uint32_t cf_queue_count_from_isr(uint32_t queue);
uint32_t cf_queue_space(uint32_t queue);
void cf_queue_prioritize(uint32_t queue);
void cf_queue_prioritize_from_isr(uint32_t queue);
int cf_queue_delete(uint32_t queue);

void cf_flags_set(uint32_t group, uint32_t bits);
void cf_flags_set_from_isr(uint32_t group, uint32_t bits);
void cf_flags_clear(uint32_t group, uint32_t bits);
void cf_flags_clear_from_isr(uint32_t group, uint32_t bits);
uint32_t cf_flags_get(uint32_t group);
uint32_t cf_flags_get_from_isr(uint32_t group);
uint32_t cf_flags_wait(uint32_t group, uint32_t bits, uint32_t mode, uint32_t ticks);
uint32_t cf_flags_wait_from_isr(uint32_t group, uint32_t bits, uint32_t mode);
uint32_t cf_flags_sync(uint32_t group, uint32_t bits, uint32_t awaited, uint32_t ticks);
int cf_flags_delete(uint32_t group);

void cf_notify_give(uint32_t id);
void cf_notify_give_from_isr(uint32_t id);
uint32_t cf_notify(uint32_t id, uint32_t action, uint32_t bits);
uint32_t cf_notify_from_isr(uint32_t id, uint32_t action, uint32_t bits);
uint32_t cf_notify_take(uint32_t clears, uint32_t ticks);
uint32_t cf_notify_wait(uint32_t bits, uint32_t when, uint32_t ticks);
int cf_notify_clear(uint32_t id);
uint32_t cf_notify_clear_bits(uint32_t id, uint32_t bits);
void cf_notify_flags_set(uint32_t id, uint32_t bits);
void cf_notify_flags_set_from_isr(uint32_t id, uint32_t bits);
uint32_t cf_notify_flags_wait(uint32_t bits, uint32_t mode, uint32_t ticks);
uint32_t cf_notify_flags_clear(uint32_t bits);

int cf_timer_start(uint32_t timer, uint32_t period);
int cf_timer_start_from_isr(uint32_t timer, uint32_t period);
int cf_timer_reset(uint32_t timer, uint32_t period);
int cf_timer_reset_from_isr(uint32_t timer, uint32_t period);
void cf_timer_stop(uint32_t timer);
void cf_timer_stop_from_isr(uint32_t timer);
int cf_timer_is_active(uint32_t timer);
int cf_timer_delete(uint32_t timer);

uint32_t cf_pool_allocate(uint32_t block, uint32_t ticks);
uint32_t cf_pool_allocate_from_isr(uint32_t block);
uint32_t cf_pool_free(uint32_t block);
uint32_t cf_pool_free_from_isr(uint32_t block);
uint32_t cf_pool_count(void);
void cf_pool_prioritize(void);
void cf_pool_prioritize_from_isr(void);
int cf_pool_delete(void);
uint32_t cf_byte_pool_allocate(uint32_t block, uint32_t ticks);
uint32_t cf_byte_pool_free(uint32_t block);
void cf_byte_pool_prioritize(void);
void cf_byte_pool_prioritize_from_isr(void);
int cf_byte_pool_delete(void);

uint32_t cf_stream_send(uint32_t stream, uint32_t size, uint32_t position, uint32_t ticks);
uint32_t cf_stream_send_from_isr(uint32_t stream, uint32_t size, uint32_t position);
uint32_t cf_stream_receive(uint32_t stream, uint32_t size, uint32_t position, uint32_t ticks);
uint32_t cf_stream_receive_from_isr(uint32_t stream, uint32_t size, uint32_t position);
uint32_t cf_stream_count(uint32_t stream);
uint32_t cf_stream_space(uint32_t stream);
int cf_stream_reset(uint32_t stream);
int cf_stream_reset_from_isr(uint32_t stream);
int cf_stream_set_trigger(uint32_t stream, uint32_t level);
int cf_stream_delete(uint32_t stream);

/* ctxfuzz provides these. */
void cf_create_first_task(void);
void cf_release_cores(void);
int cf_is_task_stack(const void* memory);
void cf_timer_fired(uint32_t timer); /* For each timer's callback to call. */
/* For a kernel that is idle, and would sleep for so many ticks. Returns how many have passed. */
uint32_t cf_sleep(uint32_t ticks);
/* Where a known bug is about to strike: whether the policy waives it, so that the binding is to
   work around it. */
int cf_waives(const char* bug);
/* On a Cortex-A or R, for the IRQ handler to call once it has acknowledged the interrupt `id`. */
void cf_handle_interrupt(uint32_t id, uint32_t how);
void cf_enter_supervisor_mode(void); /* cf_start is called in System mode. */
/* With an MPU: what a task must be given besides its stack, and what it must not reach. */
void* cf_task_memory(uint32_t id);
void cf_kernel_memory(const void* begin, const void* end);
/* For cf_create to call, if the task's system calls have a stack of their own. */
void cf_system_call_stack(uint32_t id, const void* memory, uint32_t size);

#if CF_IMAGE
#include "ctxfuzz_image.h"
#else
void cf_assertion_failed(void) __attribute__((noreturn));

/* `CF_KEPT void CF_REPLACE(f)(void)` defines a function that takes the place of the firmware's f.
 */
#define CF_KEPT
#define CF_REPLACE(name) name
#define CF_MASK_INTERRUPTS() __asm__ volatile("cpsid i" : : : "memory")
#define CF_UNMASK_INTERRUPTS() __asm__ volatile("cpsie i" : : : "memory")
#define CF_ALLOCATE malloc
#define CF_FREE free
#endif

#endif
