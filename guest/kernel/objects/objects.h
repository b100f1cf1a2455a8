/* The rest of the preemptive kernel's API. The core needs none of it. Whatever a task waits for
   goes straight to the most urgent waiter, except for notifications and streams. Handlers may make
   any call that does not wait. */
#ifndef CTXFUZZ_GUEST_KERNEL_OBJECTS_OBJECTS_H_
#define CTXFUZZ_GUEST_KERNEL_OBJECTS_OBJECTS_H_

#include "../kernel.h"

extern uint32_t tickCount;

/* control.c */
void taskExitToJoiner(void);
void taskTerminate(uint32_t tid);
int taskJoin(uint32_t tid);
int taskAbortWait(uint32_t tid);
int taskDelayUntil(uint32_t tick);
/* Only tasks above `priority` preempt the caller, which must not wait. 0 ends that. */
void taskSetThreshold(uint32_t priority);
uint32_t taskPriority(uint32_t tid);
int taskIsReady(uint32_t tid);

/* locks.c */
int semTryTake(Semaphore* semaphore);
int semGiveUpTo(Semaphore* semaphore, uint32_t limit);
void semDelete(Semaphore* semaphore);
int recursiveLock(Mutex* mutex, uint32_t* nesting, uint32_t ticks);
int recursiveUnlock(Mutex* mutex, uint32_t* nesting);
/* Without inheritance. */
int plainLock(Mutex* mutex, uint32_t ticks);
int plainUnlock(Mutex* mutex);
void mutexDelete(Mutex* mutex);
uint32_t mutexOwner(const Mutex* mutex); /* TASK_COUNT if it is free. */

/* waiters.c */
void waitersPrioritize(Queue* waiters);

/* messages.c */
typedef enum { SEND_TO_BACK, SEND_TO_FRONT, SEND_URGENT, SEND_OVER } SendMode;

typedef struct {
  uint8_t* items;
  uint32_t length;
  uint32_t itemSize;
  uint32_t first;
  uint32_t count;
  uint32_t urgent; /* So many of the first go ahead of an urgent message. */
  Queue senders;
  Queue receivers;
} MessageQueue;

void messagesInit(MessageQueue* queue, void* items, uint32_t length, uint32_t itemSize);
int messageSend(MessageQueue* queue, const void* item, SendMode mode, uint32_t ticks);
int messageReceive(MessageQueue* queue, void* item, int peeks, uint32_t ticks);
void messagesDrop(MessageQueue* queue);
void messagesDelete(MessageQueue* queue);

/* flags.c. A wait returns the flags that ended it, or 0. */
enum { FLAGS_ALL = 1, FLAGS_CLEAR = 2 };

typedef struct {
  uint32_t bits;
  Queue waiters;
} Flags;

void flagsSet(Flags* flags, uint32_t bits);
uint32_t flagsClear(Flags* flags, uint32_t bits); /* Returns what they were. */
uint32_t flagsWait(Flags* flags, uint32_t bits, uint32_t mode, uint32_t ticks);
uint32_t flagsSync(Flags* flags, uint32_t bits, uint32_t awaited, uint32_t ticks);
void flagsDelete(Flags* flags);

/* notify.c. A send and a wait return the value before them plus 1, or 0. */
typedef enum {
  NOTIFY_SET,
  NOTIFY_OVERWRITE,
  NOTIFY_IF_READ,
  NOTIFY_INCREMENT,
  NOTIFY_NONE
} NotifyAction;

void notifyInit(uint32_t tid); /* Before the task is created. */
uint32_t notifySend(uint32_t tid, NotifyAction action, uint32_t bits);
uint32_t notifyTake(int clears, uint32_t ticks);
uint32_t notifyWait(uint32_t clearOnEntry, uint32_t clearOnExit, uint32_t ticks);
int notifyClear(uint32_t tid);
uint32_t notifyClearBits(uint32_t tid, uint32_t bits);
Flags* taskFlags(uint32_t tid);

/* timers.c */
typedef struct Timer {
  struct Timer* next;
  uint32_t ticksAfterPrevious;
  uint32_t period;
  int periodic;
  void (*callback)(uint32_t);
  uint32_t argument;
} Timer;

void timerInit(Timer* timer, int periodic, void (*callback)(uint32_t), uint32_t argument);
void timerStart(Timer* timer, uint32_t period);
void timerStop(Timer* timer);
int timerIsActive(const Timer* timer);
void timersTick(void); /* Follows kernelTick, and runs the callbacks. */
void kernelCatchUp(uint32_t ticks);

/* pools.c. Making a pool anew ends the waits for it. */
typedef struct {
  void* free; /* Each free block starts with a pointer to the next. */
  uint32_t count;
  Queue waiters;
} BlockPool;

typedef struct Chunk {
  uint32_t size; /* With this header. */
  struct Chunk* nextFree;
} Chunk;

typedef struct {
  Chunk* free; /* In the order of their addresses. */
  Queue waiters;
} BytePool;

void blockPoolInit(BlockPool* pool, void* memory, uint32_t count, uint32_t size);
void* blockAllocate(BlockPool* pool, uint32_t ticks);
void blockFree(BlockPool* pool, void* block);
void bytePoolInit(BytePool* pool, void* memory, uint32_t size);
void* bytesAllocate(BytePool* pool, uint32_t size, uint32_t ticks);
void bytesFree(BytePool* pool, void* memory);

/* streams.c. One writer and one reader at a time. Each call returns how many bytes it copied. */
typedef struct {
  uint8_t* bytes;
  uint32_t size;
  uint32_t first;
  uint32_t count;
  uint32_t triggerLevel;
  int ofMessages; /* Each follows a byte with its length. */
  Queue writer;
  Queue reader;
} Stream;

void streamInit(Stream* stream, void* bytes, uint32_t size, int ofMessages);
uint32_t streamSend(Stream* stream, const void* data, uint32_t size, uint32_t ticks);
uint32_t streamReceive(Stream* stream, void* data, uint32_t size, uint32_t ticks);

#endif
