// Turns wishes into calls that a correct application could make.
//
// A call may be preempted before it takes effect, so the planner goes by what it has seen for
// sure: which calls have begun and which have returned. It never acts on a task whose creation has
// not returned, never lets a task end while a call names it, and never blocks under the scheduler
// lock. It asks the oracle only to avoid dead ends.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "fuzz/kernel/input/sequence.h"
#include "fuzz/kernel/run/guest.h"
#include "oracle/scheduler/scheduler.h"

namespace ctxfuzz {

class Planner {
 public:
  // Only the ids in `ids` are used.
  Planner(const Guest& guest, const Scheduler& scheduler, TaskSet ids, bool preemptive);
  void Reset() { known_ = {}; }

  Urgency first_urgency() const { return PickUrgency(1); }

  Call Plan(TaskId running, const Op& op) const;
  bool Allows(TaskId running, const Call& call) const;

  // Empty when the handler is to leave the kernel alone.
  std::optional<Call> PlanInterrupt(const OpInterrupt& interrupt) const;

  // What would get an idle kernel going again. Empty if nothing can.
  std::optional<OpInterrupt> PlanWakeUp() const;

  // `task` is kNoTask for a handler.
  void NoteBegin(TaskId task, const Call& call);
  void NoteReturn(TaskId task, const Call& call, bool succeeded);

  // The ended tasks whose stacks and ids the kernel is now surely done with. Each is given once.
  TaskSet TakeFreed(bool idle);

  bool locked() const { return known_.locked != 0; }
  TaskSet ending() const { return known_.ending; }

 private:
  struct Known {
    TaskSet taken = 1;   // Ids that are not free.
    TaskSet usable = 1;  // Created, and not ending.
    TaskSet ending = 0;
    TaskSet ended_when_idle = 0;  // Of those, the ones that had ended when the kernel last idled.
    TaskSet locked = 0;
    int ticks_under_lock = 0;
    std::array<uint8_t, kMaxTasks> named{};    // By how many calls in progress.
    std::array<uint8_t, kMaxTasks> held{};     // A bit for each mutex.
    std::array<uint8_t, kSemaphores> given{};  // No semaphore counts more than this.
  };

  Urgency PickUrgency(uint8_t arg) const;
  Call Wish(TaskId running, const Op& op) const;
  TaskSet Suspended() const;
  bool MayGive(int semaphore) const;

  const Guest& guest_;
  const Scheduler& scheduler_;
  TaskSet ids_;
  bool preemptive_;
  Known known_;
};

}  // namespace ctxfuzz
