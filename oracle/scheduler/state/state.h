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
#include <optional>
#include <span>

#include "oracle/scheduler/state/calls.h"
#include "oracle/scheduler/state/waivers.h"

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

// The next atomic step of a task's call. Most calls have one, unless the kernel's waiters retry.
enum class Phase : uint8_t {
  kDone,
  kStart,
  kRetry,     // Woken: try again.
  kBlock,     // It was not to be had: wait, unless time is up.
  kTimedOut,  // Look once more.
  kLastTry,
  kGiveUp,   // Take back the priority that it lent, and fail.
  kMeasure,  // Look how much there is.
  kCommit,   // Act on what it saw.
  kNotify,   // See whether that lets a waiter go on.
  kHandOver,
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
  bool has_threshold : 1 = false;
  uint8_t seen = 0;  // What the step before saw.
  uint8_t notification = 0;
  uint8_t thread_flags = 0;
  bool notified : 1 = false;
  bool aborted : 1 = false;        // A wait of its present call was.
  bool abort_pending : 1 = false;  // It has not waited, or noticed the abort, since.
  bool timeout_unsure : 1 = false;
  bool behind_equals : 1 = false;  // It may have been queued anew while it ran.
  bool unpreemptible : 1 = false;
  uint8_t padding : 2 = 0;
};

struct AbstractMutex {
  TaskId owner = kNoTask;
  UrgencyRange ceiling;  // Of all who have waited since the owner got it.
  uint8_t nesting = 0;   // Locks beyond the first.
};

struct AbstractQueue {
  std::array<uint8_t, kLongestQueue> messages{};  // By their numbers, the next to be read first.
  uint8_t size = 0;
  uint8_t urgent = 0;  // So many of the first were sent as urgent.
  // In a race: messages that have a place and cannot be received yet, with a bit for each urgent
  // one, and the places of those that were received, which cannot be used yet.
  std::array<uint8_t, kLongestQueue> arriving{};
  uint8_t arriving_urgent : 7 = 0;
  bool uncounted : 1 = false;  // An urgent one has gone ahead of others, and the count lags.
  uint8_t leaving = 0;
};

struct AbstractTimer {
  uint8_t ticks_left = 0;  // 0 while it is stopped.
  uint8_t period = 0;
  uint8_t owed = 0;  // Callbacks.
};

struct AbstractStream {
  uint8_t bytes = 0;  // With what a message buffer adds to each message.
  uint8_t trigger_level = 1;
  // Those that have asked to be woken.
  TaskId reader = kNoTask;
  TaskId writer = kNoTask;
};

struct AbstractPools {
  uint8_t blocks_used = 0;
  uint8_t parts_used = 0;  // Of the byte pool.
  bool whole_used = false;
};

// The kernel may have missed that a more urgent task is ready. It looks again at its next switch,
// and some at their next tick.
enum class Stale : uint8_t { kNo, kUntilTick, kUntilSwitch, kByAffinity };

struct State {
  std::array<AbstractTask, kMaxTasks> tasks{};
  // Ready and waiting tasks, by when they became so. Each queue is a part of this one list.
  std::array<TaskId, kMaxTasks> order{};
  TaskSet ready = 0;
  TaskSet waiting = 0;
  uint32_t now = 0;  // The kernel's tick count.
  // A bit for each list of waiters: those in which a priority has changed, and those that a handler
  // has left to be served.
  uint32_t shuffled = 0;
  uint32_t unserved = 0;
  uint32_t woken_in_turn = 0;   // Likewise: those whose woken waiter is to wake the next.
  KnownBugSet waived = 0;       // The bugs that it takes to get to this state.
  uint32_t excluded_cores = 0;  // A CoreSet for each task. Several cores have room for 8.
  // A bit for each call of a handler since the last rest: those that have not taken effect yet,
  // and those whose result this state does not explain.
  uint16_t pending = 0;
  uint16_t wrong_handler_results = 0;
  uint8_t pending_ticks = 0;
  uint8_t order_size = 0;
  TaskId locked_by = kNoTask;
  TaskId forced = kNoTask;  // By a direct switch.
  Stale stale = Stale::kNo;
  bool turn_over = false;  // The running task has given its equals a reason to run.

  std::array<uint8_t, kSemaphores> counts{};
  std::array<AbstractMutex, kMutexes> mutexes{};
  std::array<AbstractQueue, kQueues> queues{};
  std::array<uint8_t, kFlagGroups> flags{};
  std::array<uint8_t, kFlagGroups> flags_offered{};  // To waiters that are still to be served.
  std::array<AbstractTimer, kTimers> timers{};
  AbstractPools pools;
  std::array<AbstractStream, kStreams> streams{};
  // Of those in the message buffer, each of which takes at least two bytes. The rest are 0.
  std::array<uint8_t, kStreamSizes[kMessageBuffer] / 2> message_sizes{};
  uint32_t padding = 0;

  AbstractTask& operator[](TaskId id) { return tasks[Index(id)]; }
  const AbstractTask& operator[](TaskId id) const { return tasks[Index(id)]; }
  bool MayUse(TaskId id, Core core) const {
    return (excluded_cores >> kMaxCores * Index(id) & Bit(core)) == 0;
  }
  void Exclude(TaskId id, CoreSet cores) {
    const int shift = kMaxCores * Index(id);
    excluded_cores = (excluded_cores & ~(((1U << kMaxCores) - 1) << shift)) | uint32_t{cores}
                                                                                  << shift;
  }
  std::span<const TaskId> queued() const { return {order.data(), order_size}; }

  bool operator==(const State& other) const { return std::memcmp(this, &other, sizeof *this) == 0; }
};

static_assert(std::has_unique_object_representations_v<State>, "padding would upset memcmp");

// How much an object holds: a count, messages, flags, ticks to go, blocks or bytes.
int LevelOf(const State& state, ObjectKind kind, int index);

// Of a wait or of a timer. Empty if there is none.
std::optional<uint32_t> TicksToNextDeadline(const State& state);

// Whether `id` may be the task that runs, once the kernel has done all that it was asked.
bool MayRun(const State& state, TaskId id, bool ties_open);

}  // namespace ctxfuzz
