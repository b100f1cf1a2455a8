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
  std::array<Digit, 2 * kMaxTasks> digits_;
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
using HandlerCalls = std::array<HandlerCall, 16>;

// What is the same in every state.
struct CallsInProgress {
  Calls of_tasks{};
  HandlerCalls of_handlers{};
  uint8_t handler_count = 0;
  TaskId running{};
  bool racy = false;  // Calls have overlapped since the kernel was last at rest.
};

struct Waitable;

class Rules {
 public:
  Rules(const Policy& policy, const CallsInProgress& calls, State& state, Choices& choices)
      : policy(policy),
        running(calls.running),
        racy(calls.racy),
        state(state),
        choices(choices),
        calls_(calls) {}

  const Call& CallOf(TaskId id) const { return calls_.of_tasks[Index(id)]; }
  std::span<const HandlerCall> handler_calls() const {
    return {calls_.of_handlers.data(), calls_.handler_count};
  }
  bool Decide(Policy::Maybe maybe) { return Resolve(maybe, 2) == Policy::Maybe::kYes; }
  template <typename Enum>
  Enum Resolve(Enum value, int count) {
    return value != Enum::kOpen ? value : static_cast<Enum>(1 + choices.Choose(count));
  }

  // Whether the kernel shows this known bug here. If the policy waives it, both answers are tried.
  bool Shows(KnownBug bug);
  // Whether handlers can come between the parts of a call, as they can in a kernel without locks.
  bool Interleaves() const { return racy && policy.handler_gives_late != Policy::Maybe::kNo; }

  // rules.cc: calls.
  void Step();  // The next one of the running task's call.
  void ApplyHandlerCall(int index);
  void Finish(CallResult result);

  // ready_queues.cc
  void Dequeue(TaskId id);
  void Enqueue(TaskId id);
  void MoveToFront(TaskId id);
  void MakeReady(TaskId id);
  void Withdraw(TaskId id, TaskStatus status);
  void Rotate(TaskId id);
  bool HasReadyEqual(TaskId id) const;
  void Leave();  // The running task leaves the processor.

  // waiting.cc
  void Acquire(const Call& call, const Waitable& object);
  void Wait();
  void WaitFor(uint8_t ticks);
  void EndWait(TaskId id, CallResult result);
  void EndWaitToRetry(TaskId id);
  void WakeToRetry(TaskId id);  // It has asked to be woken, and may be ready already.
  void TimeOut(TaskId id, const Waitable& object);
  void AbortWait(TaskId id);
  TaskSet Waiters(int list) const;
  // The first of `waiters`, which are in `list`.
  TaskId PickWaiter(TaskSet waiters, int list, Policy::WakeOrder order);
  void Offer(int list);  // What its waiters want may be there now.
  void Serve(int list);  // Hands it over to them.
  void ServeLater(int list) { state.unserved |= 1U << list; }
  void EndWaits(int list, CallResult result);
  void Prioritize(int list);
  void NoteSearchOf(int list);  // For its most urgent waiter, while all of them may leave.
  TaskId PickDue(TaskSet due);  // Which of the tasks whose time is up goes next.
  void Expire(TaskId id);       // Ends the wait of such a task.

  // priorities.cc
  void SetPriority(TaskId id, Urgency urgency);
  void SetUrgency(TaskId id, UrgencyRange urgency);
  TaskId Blocker(TaskId id) const;
  int MutexesHeld(TaskId id) const;  // Of those with inheritance.
  UrgencyRange Deserved(TaskId id) const;
  UrgencyRange MostUrgentWaiter(int mutex) const;
  void Recompute(TaskId id);

  const Policy& policy;
  const TaskId running;
  const bool racy;
  State& state;
  Choices& choices;
  bool in_handler = false;

 private:
  void Wake(TaskId id);

  const CallsInProgress& calls_;
};

// The bit in State::shuffled of the list that a call waits in.
inline uint32_t WaitListBit(const Call& call) { return (1U << WaitListOf(call)) & ~1U; }

}  // namespace ctxfuzz
