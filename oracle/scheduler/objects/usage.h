// Which calls a correct application could make next.
//
// A call may be preempted before it takes effect, so this goes by what an application knows for
// sure: which calls have begun and which have returned. It never lets one act on a task whose
// creation has not returned, end a task that a call names, or wait under the scheduler lock. It
// looks at the abstract state only to avoid dead ends.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "oracle/scheduler/state/policy.h"
#include "oracle/scheduler/state/state.h"

namespace ctxfuzz {

// What a binding says that an application may do.
struct UsageLimits {
  uint32_t semaphore_limit = 0;  // 0 for none.
  uint32_t deletes_in_use = 0;   // A bit for each ObjectKind that may go while tasks wait for it.
  bool waiters_retry = false;
  bool timer_task_sets_flags = false;  // For handlers.
  bool byte_pool_waits = true;
  CoreSet cores = 1;

  bool DeletesInUse(ObjectKind kind) const {
    return (deletes_in_use >> static_cast<int>(kind) & 1) != 0;
  }
};

struct Usage {
  // `caller` is kNoTask for a handler. `state` is any of those that are possible.
  bool Allows(TaskId caller, const Call& call, const State& state) const;
  // The known bug that the call would set off, if it is one that leaves nothing to judge.
  std::optional<KnownBug> SetsOff(const Call& call) const;
  void NoteBegin(TaskId caller, const Call& call);
  void NoteReturn(TaskId caller, const Call& call, CallResult result);

  // The ended tasks whose stacks and ids the kernel is now surely done with. Each is given once.
  TaskSet TakeFreed(std::span<const State> states, const Policy& policy, bool idle);

  // Those that are suspended, or will be when their wait ends.
  TaskSet Suspended(const State& state) const;

  // Whether the task must not wait now.
  bool MustNotWait(TaskId task) const { return locked != 0 || (thresholded & Bit(task)) != 0; }

  bool preemptive = true;
  UsageLimits limits{};

  TaskSet taken = 1;   // Ids that are not free.
  TaskSet usable = 1;  // Created, and not ending.
  TaskSet ending = 0;
  TaskSet ended_when_idle = 0;  // Of those, the ones that had ended when the kernel last idled.
  TaskSet locked = 0;           // The task that holds the scheduler lock.
  TaskSet thresholded = 0;      // Or with preemption disabled.
  TaskSet doomed = 0;           // Another task is ending them, so they make no more calls.
  TaskSet unendable = 0;        // In a call that must not be cut short.
  TaskSet joiners = 0;
  TaskSet joined = 0;        // Each can be only once.
  TaskSet being_joined = 0;  // By a call in progress.
  int ticks_under_lock = 0;
  std::array<uint8_t, kMaxTasks> named{};    // By how many calls in progress.
  std::array<uint8_t, kMaxTasks> held{};     // A bit for each mutex.
  std::array<uint8_t, kSemaphores> given{};  // No semaphore counts more than this.
  std::array<uint8_t, kMaxTasks> nesting{};  // Its locks of the recursive mutex, beyond the first.

  // The calls in progress on each object, the object of each task's, and those being deleted.
  std::array<uint8_t, kObjects> users{};
  std::array<uint8_t, kMaxTasks> object_in_use{};
  uint32_t deleting = 0;

  FamilySet families = 0;  // That have been called.
  uint8_t last_message = 0;
  uint8_t timers_started = 0;  // And not stopped since.
  std::array<Call, kTimers> timer_starts{};
  struct Pool {
    uint8_t allocated = 0;
    uint8_t busy = 0;  // Blocks that a call in progress names.
  };
  std::array<Pool, 2> pools{};
  struct StreamEnd {
    uint8_t position = 0;
    bool busy = false;
  };
  std::array<std::array<StreamEnd, 2>, kStreams> stream_ends{};  // The writer's, and the reader's.
  bool handler_in_stream = false;

 private:
  bool MayCall(TaskId caller, const Call& call) const;
  bool MayDelete(const Call& call, const State& state) const;
};

}  // namespace ctxfuzz
