/* A small fixed-priority kernel in three layers: curtid, the port's context switch, and the
   scheduler. It is cooperative, or with KERNEL_PREEMPTIVE preemptive, with a tick and waiting.
   docs/internals/reference-kernel.md has its rules. */
#ifndef CTXFUZZ_GUEST_KERNEL_KERNEL_H_
#define CTXFUZZ_GUEST_KERNEL_KERNEL_H_

#include <stdint.h>

#define TASK_COUNT 32
#define IDLE_TID 31      /* When preemptive. */
#define PRIORITY_COUNT 8 /* A larger number is more urgent. */
#define SLICE_TICKS 3
#define WAIT_FOREVER 0xffffffffu
#define KERNEL_CEILING 0x40 /* The most urgent NVIC priority that may call the kernel. */

enum { TASK_DORMANT, TASK_READY, TASK_WAITING, TASK_SUSPENDED };

typedef struct Task Task;
typedef struct Mutex Mutex;

typedef struct {
  Task* head;
  Task* tail;
} Queue;

/* The host reads the first four fields for its refinement check. */
struct Task {
  Task* next; /* In a ready queue or a queue of waiters. */
  Task* prev;
  uint32_t state;
  uint32_t priority; /* With any that it inherits. */
  uint32_t base;
  int32_t sliceUsed;
  uint32_t suspendAfterWait;
  uint32_t succeeded; /* How its last wait ended. */
  uint32_t wakeTick;
  Task* nextTimed;
  Queue* waitingIn;
  Mutex* wanted;
  Mutex* held;
  const void* request; /* What it waits with, for the objects that need to know. */
  uint32_t unused[2];  /* To a power of two. */
};

typedef struct {
  uint32_t count;
  Queue waiters;
} Semaphore;

struct Mutex {
  Task* owner;
  Mutex* nextHeld;
  Queue waiters;
};

extern uint32_t curtid;
uint32_t getCurtid(void);
void setCurtid(uint32_t tid);

/* The port. docs/reference/ports.md has both contracts. */
void ctxInit(uint32_t tid, void (*entry)(void), void* stack_top);
void ctxSwitch(uint32_t oldtid, uint32_t newtid);
void ctxStart(uint32_t tid);

/* Starts task 0. When cooperative, the caller becomes it, on the given stack. */
void kernelStart(uint32_t priority, void (*entry)(void), void* stack_top);

void taskCreate(uint32_t tid, uint32_t priority, void (*entry)(void), void* stack_top);
void taskExit(void);
void taskYield(void);
void taskSuspend(uint32_t tid);
void taskResume(uint32_t tid);
void taskSetPriority(uint32_t tid, uint32_t priority);
/* Cooperative only: runs any ready task until the next call into the kernel. */
void taskSwitchTo(uint32_t tid);

/* Preemptive only. Handlers may call kernelTick, semGive and taskResume. */
void kernelTick(void);
void schedLock(void);
void schedUnlock(void);
void taskDelay(uint32_t ticks);
int semTake(Semaphore* semaphore, uint32_t ticks);
void semGive(Semaphore* semaphore);
int mutexLock(Mutex* mutex, uint32_t ticks);
void mutexUnlock(Mutex* mutex);

#endif
