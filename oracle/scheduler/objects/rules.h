// The atomic steps of the abstract scheduler. Each changes one state. Where the policy leaves
// something open, a step asks `Choices`, and the caller runs it again for each other answer.
#pragma once

#include <array>
#include <cstdint>

#include "oracle/scheduler/state/calls.h"
#include "oracle/scheduler/state/policy.h"
#include "oracle/scheduler/state/state.h"

namespace ctxfuzz {

// Counts through every series of answers, like an odometer.
class Choices {
 public:
  int Choose(int count);
  // Moves on to the next series. False when there is none.
  bool Next();

 private:
  struct Digit {
    uint8_t value;
    uint8_t count;
  };
  std::array<Digit, 16> digits_;
  int size_ = 0;
  int position_ = 0;
};

// Each task's call in progress. It is the same in every state.
using Calls = std::array<Call, kMaxTasks>;

class Rules {
 public:
  Rules(const Policy& policy, const Calls& calls, TaskId running, State& state, Choices& choices)
      : policy_(policy), calls_(calls), running_(running), state_(state), choices_(choices) {}

  // The next step of the running task's call.
  void Step();

  // What handlers ask for.
  void Tick();
  void Give(int semaphore);
  void Resume(TaskId id);

  // Which of the tasks whose time is up goes next.
  TaskId PickDue(TaskSet due);
  // Ends the wait of a task whose time is up.
  void Expire(TaskId id);

  // The running task leaves the processor.
  void Leave();

  void Create(TaskId id, Urgency urgency);

 private:
  // rules.cc: tasks and the ready queues.
  bool Decide(Policy::Maybe maybe);
  template <typename Enum>
  Enum Resolve(Enum value, int count) {
    return value != Enum::kOpen ? value : static_cast<Enum>(1 + choices_.Choose(count));
  }
  void Dequeue(TaskId id);
  void Enqueue(TaskId id);
  void MakeReady(TaskId id);
  void Withdraw(TaskId id, TaskStatus status);
  void Rotate(TaskId id);
  bool HasReadyEqual(TaskId id) const;
  void Suspend(TaskId id);
  void Finish(bool succeeded);

  // waiting.cc: delays, semaphores and mutexes.
  void Delay(uint8_t ticks);
  void Acquire(const Call& call);
  bool TryAcquire(const Call& call);
  void Wait();
  void EndWait(TaskId id, bool succeeded);
  void EndWaitToRetry(TaskId id);
  void Wake(TaskId id);
  void AbortWait(TaskId id);
  TaskSet Waiters(CallKind kind, int object) const;
  TaskId PickWaiter(CallKind kind, int object);
  void UnlockMutex(int mutex);

  // inheritance.cc: priorities.
  void SetPriority(TaskId id, Urgency urgency);
  void SetUrgency(TaskId id, UrgencyRange urgency);
  TaskId Blocker(TaskId id) const;
  int MutexesHeld(TaskId id) const;
  UrgencyRange Deserved(TaskId id) const;
  UrgencyRange MostUrgentWaiter(int mutex) const;
  void Recompute(TaskId id);
  void Lend(int mutex);
  void EndBoostOnRelease();
  void EndBoostOnTimeout(TaskId waiter);

  const Policy& policy_;
  const Calls& calls_;
  TaskId running_;
  State& state_;
  Choices& choices_;
};

// The bit in State::shuffled of the queue that `call` waits in.
constexpr uint8_t QueueBit(CallKind kind, int object) {
  if (kind == CallKind::kDelay) return 0;
  return 1 << (kind == CallKind::kTake ? object : kSemaphores + object);
}

}  // namespace ctxfuzz
