// The atomic steps of the abstract scheduler, which the rules of operations are made of. Each
// changes one state. Where the policy leaves something open, a step asks `Choices`, and the caller
// runs it again for each other answer.
#pragma once

#include <array>
#include <cstdint>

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

// A handler's call since the kernel was last at rest, and what it returned.
struct HandlerCall {
  Call call;
  CallResult result = CallResult::kAny;

  bool operator==(const HandlerCall&) const = default;
};
// One for each bit of State::pending.
using HandlerCalls = std::array<HandlerCall, 8>;

// What is the same in every state.
struct CallsInProgress {
  Calls of_tasks{};
  HandlerCalls of_handlers{};
  uint8_t handler_count = 0;
  TaskId running{};
};

struct Waitable;

class Rules {
 public:
  Rules(const Policy& policy, const CallsInProgress& calls, State& state, Choices& choices)
      : policy(policy), running(calls.running), state(state), choices(choices), calls_(calls) {}

  const Call& CallOf(TaskId id) const { return calls_.of_tasks[Index(id)]; }
  bool Decide(Policy::Maybe maybe) { return Resolve(maybe, 2) == Policy::Maybe::kYes; }
  template <typename Enum>
  Enum Resolve(Enum value, int count) {
    return value != Enum::kOpen ? value : static_cast<Enum>(1 + choices.Choose(count));
  }

  // rules.cc: calls.
  void Step();  // The next one of the running task's call.
  void ApplyHandlerCall(int index);
  // The bits of State::pending whose calls equal `call`.
  uint8_t PendingLike(const Call& call) const;
  void Finish(CallResult result);

  // ready_queues.cc
  void Dequeue(TaskId id);
  void Enqueue(TaskId id);
  void MakeReady(TaskId id);
  void Withdraw(TaskId id, TaskStatus status);
  void Rotate(TaskId id);
  bool HasReadyEqual(TaskId id) const;
  void Leave();  // The running task leaves the processor.

  // waiting.cc
  void Acquire(const Call& call, const Waitable& object);
  void Wait();
  void EndWait(TaskId id, CallResult result);
  void EndWaitToRetry(TaskId id);
  void AbortWait(TaskId id);
  TaskSet Waiters(Opcode code, int object) const;
  TaskId PickWaiter(Opcode code, int object, Policy::WakeOrder order);
  TaskId PickDue(TaskSet due);  // Which of the tasks whose time is up goes next.
  void Expire(TaskId id);       // Ends the wait of such a task.

  // priorities.cc
  void SetPriority(TaskId id, Urgency urgency);
  void SetUrgency(TaskId id, UrgencyRange urgency);
  TaskId Blocker(TaskId id) const;
  int MutexesHeld(TaskId id) const;
  UrgencyRange Deserved(TaskId id) const;
  UrgencyRange MostUrgentWaiter(int mutex) const;
  void Recompute(TaskId id);

  const Policy& policy;
  const TaskId running;
  State& state;
  Choices& choices;

 private:
  void Wake(TaskId id);

  const CallsInProgress& calls_;
};

// The bit in State::shuffled of the queue that a call waits in.
constexpr uint8_t QueueBit(Opcode code, int object) {
  if (code == Opcode::kDelay) return 0;
  return 1 << (code == Opcode::kTake ? object : kSemaphores + object);
}

}  // namespace ctxfuzz
