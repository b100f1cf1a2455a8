// Which calls a correct application could make next.
//
// A call may be preempted before it takes effect, so this goes by what an application knows for
// sure: which calls have begun and which have returned. It never lets one act on a task whose
// creation has not returned, end a task that a call names, or wait under the scheduler lock. It
// looks at the abstract state only to avoid dead ends.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "oracle/scheduler/state/policy.h"
#include "oracle/scheduler/state/state.h"

namespace ctxfuzz {

struct Usage {
  // `caller` is kNoTask for a handler. `state` is any of those that are possible.
  bool Allows(TaskId caller, const Call& call, const State& state) const;
  void NoteBegin(TaskId caller, const Call& call);
  void NoteReturn(TaskId caller, const Call& call, CallResult result);

  // The ended tasks whose stacks and ids the kernel is now surely done with. Each is given once.
  TaskSet TakeFreed(std::span<const State> states, const Policy& policy, bool idle);

  // Those that are suspended, or will be when their wait ends.
  TaskSet Suspended(const State& state) const;

  bool preemptive = true;
  uint32_t semaphore_limit = 0;  // 0 for none.

  TaskSet taken = 1;   // Ids that are not free.
  TaskSet usable = 1;  // Created, and not ending.
  TaskSet ending = 0;
  TaskSet ended_when_idle = 0;  // Of those, the ones that had ended when the kernel last idled.
  TaskSet locked = 0;           // The task that holds the scheduler lock.
  int ticks_under_lock = 0;
  std::array<uint8_t, kMaxTasks> named{};    // By how many calls in progress.
  std::array<uint8_t, kMaxTasks> held{};     // A bit for each mutex.
  std::array<uint8_t, kSemaphores> given{};  // No semaphore counts more than this.
};

}  // namespace ctxfuzz
