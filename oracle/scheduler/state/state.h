// One state of the abstract scheduler: plain bytes, cheap to copy and to compare.
//
// Two kinds of doubt are kept inside a state, because a state for each possibility would be too
// many. A task's priority is a range. And a ready task may be marked as perhaps being further
// forward in its queue than `order` has it.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <span>

#include "oracle/scheduler/state/calls.h"

namespace ctxfuzz {

struct UrgencyRange {
  Urgency low{};
  Urgency high{};

  bool operator==(const UrgencyRange&) const = default;
};

// The range of the larger of two values, and the range that has both.
constexpr UrgencyRange Larger(UrgencyRange a, UrgencyRange b) {
  return {std::max(a.low, b.low), std::max(a.high, b.high)};
}
constexpr UrgencyRange Either(UrgencyRange a, UrgencyRange b) {
  return {std::min(a.low, b.low), std::max(a.high, b.high)};
}

enum class TaskStatus : uint8_t { kDormant, kReady, kWaiting, kSuspended };

// The next atomic step of a task's call. Only a kernel whose waiters retry has more than one.
enum class Phase : uint8_t {
  kDone,
  kStart,
  kRetry,     // Woken: try again.
  kBlock,     // It was not to be had: wait, unless time is up.
  kTimedOut,  // Look once more.
  kLastTry,
  kGiveUp,  // Take back the priority that it lent, and fail.
};

struct AbstractTask {
  // GCC 12 mishandles a default for such fields. Zero is kDormant and kDone.
  TaskStatus status : 4;
  Phase phase : 4;
  CallResult result{};  // Of its call, once that is done.
  Urgency base{};
  UrgencyRange urgency;
  uint8_t ticks_left = kForever;
  uint8_t slice_used = 0;  // At least, if `slice_unsure`.
  bool may_lead : 1 = false;
  bool slice_unsure : 1 = false;
  bool suspend_after_wait : 1 = false;
  bool had_extra_tick : 1 = false;
  bool surely_lent : 1 = false;  // Its last wait for a mutex boosted the owner.
  bool maybe_lent : 1 = false;
  bool queues_unsurely : 1 = false;  // It may be queued by another priority than it runs at.
  bool padding : 1 = false;
};

struct AbstractMutex {
  TaskId owner = kNoTask;
  UrgencyRange ceiling;  // Of all who have waited since the owner got it.
};

// The kernel may have missed that a more urgent task is ready. It looks again at its next switch,
// and some at their next tick.
enum class Stale : uint8_t { kNo, kUntilTick, kUntilSwitch };

struct State {
  std::array<AbstractTask, kMaxTasks> tasks{};
  // Ready and waiting tasks, by when they became so. Each queue is a part of this one list.
  std::array<TaskId, kMaxTasks> order{};
  TaskSet ready = 0;
  TaskSet waiting = 0;
  // A bit for each call of a handler since the last rest: those that have not taken effect yet,
  // and those whose result this state does not explain.
  uint8_t pending = 0;
  uint8_t wrong_handler_results = 0;
  uint8_t pending_ticks = 0;
  std::array<uint8_t, kSemaphores> counts{};
  std::array<AbstractMutex, kMutexes> mutexes{};
  uint8_t order_size = 0;
  uint8_t shuffled = 0;  // A bit for each queue of waiters in which a priority has changed.
  TaskId locked_by = kNoTask;
  TaskId forced = kNoTask;  // By a direct switch.
  Stale stale = Stale::kNo;

  AbstractTask& operator[](TaskId id) { return tasks[Index(id)]; }
  const AbstractTask& operator[](TaskId id) const { return tasks[Index(id)]; }
  std::span<const TaskId> queued() const { return {order.data(), order_size}; }

  bool operator==(const State& other) const { return std::memcmp(this, &other, sizeof *this) == 0; }
};

static_assert(std::has_unique_object_representations_v<State>, "padding would upset memcmp");

// Whether `id` may be the task that runs, once the kernel has done all that it was asked.
bool MayRun(const State& state, TaskId id, bool ties_open);

}  // namespace ctxfuzz
