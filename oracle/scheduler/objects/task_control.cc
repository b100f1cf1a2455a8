// Ending, joining and asking about another task, aborting its wait, and preemption thresholds.
#include <algorithm>
#include <utility>

#include "oracle/scheduler/objects/operation_rule.h"
#include "oracle/scheduler/state/known_bugs.h"

namespace ctxfuzz {
namespace {

// Whether a handler may have ended the task's wait, or resumed it, during the present calls.
bool WokenInRace(const Rules& rules, TaskId id) {
  const Call& wait = rules.CallOf(id);
  return rules.racy && std::ranges::any_of(rules.handler_calls(), [&](const HandlerCall& handler) {
           return OperationOf(handler.call.code).NamesTask()
                      ? handler.call.task == id && handler.call.code != Opcode::kAbortWait
                      : ObjectOf(wait) != 0 && ObjectOf(handler.call) == ObjectOf(wait);
         });
}

// Whether the running task's call has yet to do so.
bool MayChangePriorityOf(const Rules& rules, TaskId id) {
  if (rules.running == kNoTask || rules.state[rules.running].phase == Phase::kDone) return false;
  const Call& call = rules.CallOf(rules.running);
  if (call.code == Opcode::kSetPriority) return call.task == id;
  const bool of_mutex = call.code == Opcode::kLockMutex || call.code == Opcode::kUnlockMutex ||
                        call.code == Opcode::kMutexDelete;
  return of_mutex && rules.state.mutexes[call.object].owner == id;
}

CallResult AbortTooLate(Rules& rules, const Call& call) {
  AbstractTask& task = rules.state[call.task];
  if (rules.in_handler && task.status == TaskStatus::kReady &&
      MayChangePriorityOf(rules, call.task))
    rules.state.waived |= rules.policy.waivers & Bit(KnownBug::kAbortDuringPriorityChange);
  if (!WokenInRace(rules, call.task)) return CallResult::kFailed;
  if (rules.policy.Waives(KnownBug::kAbortMissesReschedule)) {
    // The task that is not switched to may be the kernel's own, which ends timeouts and runs
    // timers.
    if (rules.state.pending_ticks != 0) rules.state.waived |= Bit(KnownBug::kAbortMissesReschedule);
    rules.state.stale = Stale::kUntilSwitch;
  }
  if (task.status != TaskStatus::kReady || call.task == rules.running ||
      !rules.Shows(KnownBug::kAbortOfWokenTask))
    return CallResult::kFailed;
  task.abort_pending = true;
  return CallResult::kSucceeded;
}

// Whether a handler sets the flags of the group for which this call and another are waiting.
bool RacesWithFlagsSet(const Rules& rules, const Call& wait) {
  return rules.racy && wait.code == Opcode::kFlagsWait &&
         std::popcount(rules.Waiters(ObjectOf(wait))) > 1 &&
         std::ranges::any_of(rules.handler_calls(), [&](const HandlerCall& handler) {
           return handler.call.code == Opcode::kFlagsSet && handler.call.object == wait.object;
         });
}

CallResult Abort(Rules& rules, const Call& call) {
  AbstractTask& task = rules.state[call.task];
  if (task.status != TaskStatus::kWaiting) return AbortTooLate(rules, call);
  if (RacesWithFlagsSet(rules, rules.CallOf(call.task)))
    rules.state.waived |= rules.policy.waivers & Bit(KnownBug::kAbortRacesFlagsSet);
  const auto resumes = [&](const HandlerCall& handler) {
    return handler.call.code == Opcode::kResume && handler.call.task == call.task;
  };
  const bool delay_ends = rules.CallOf(call.task).code == Opcode::kDelay && task.ticks_left == 0;
  if (rules.racy && task.suspend_after_wait &&
      (delay_ends || std::ranges::any_of(rules.handler_calls(), resumes)))
    rules.state.waived |= rules.policy.waivers & Bit(KnownBug::kAbortRacesResume);
  task.aborted = true;
  const Waitable* const object = RuleOf(rules.CallOf(call.task).code).waits_for;
  // The bug needs a task that is in a list of waiters, or that a handler wakes during the abort.
  task.abort_pending =
      rules.policy.Waives(KnownBug::kAbortOutlivesWait) && (object != nullptr || rules.racy);
  if (object != nullptr && rules.policy.hand_off == Policy::HandOff::kDirect) {
    rules.TimeOut(call.task, *object);
  } else {
    rules.AbortWait(call.task);
  }
  return CallResult::kSucceeded;
}

// While it does not wait, a task with a threshold is like one of that priority whose turn never
// ends.
CallResult SetThreshold(Rules& rules, const Call& call) {
  AbstractTask& task = rules.state[rules.running];
  if (task.behind_equals) rules.state.waived |= Bit(KnownBug::kThresholdOvertaken);
  task.has_threshold = call.code == Opcode::kRaiseThreshold;
  const Urgency urgency = task.has_threshold ? call.urgency : task.base;
  task.urgency = {urgency, urgency};
  task.slice_used = 0;
  task.slice_unsure = true;
  rules.MoveToFront(rules.running);
  return CallResult::kAny;
}

constexpr OperationRule kTaskControlRules[] = {
    {.code = Opcode::kTerminate,
     .apply =
         [](Rules& rules, const Call& call) {
           if (rules.state[call.task].suspend_after_wait)
             rules.state.waived |= rules.policy.waivers & Bit(KnownBug::kSuspendOutlivesTask);
           if (rules.state[call.task].status == TaskStatus::kWaiting &&
               RacesWithFlagsSet(rules, rules.CallOf(call.task)))
             rules.state.waived |= rules.policy.waivers & Bit(KnownBug::kAbortRacesFlagsSet);
           const Call& own = rules.CallOf(call.task);
           if (rules.state[call.task].phase == Phase::kStart &&
               (own.ticks != 0 || own.code == Opcode::kYield))
             rules.state.waived |= rules.policy.waivers & Bit(KnownBug::kStoppedTaskWaits);
           EndTask(rules, call.task);
           return CallResult::kSucceeded;
         },
     .requirement = "One task can end another.",
     .allowed =
         [](const Usage& usage, TaskId caller, const Call& call, const State&) {
           const int id = Index(call.task);
           return call.task != caller && id != 0 && usage.named[id] == 0 && usage.held[id] == 0 &&
                  ((usage.unendable | usage.locked) & Bit(call.task)) == 0;
         },
     .note_begin =
         [](Usage& usage, TaskId, const Call& call) {
           usage.usable &= ~Bit(call.task);
           usage.doomed |= Bit(call.task);
         },
     .note_return =
         [](Usage& usage, TaskId, const Call& call, CallResult) {
           usage.ending |= Bit(call.task);
           --usage.users[std::exchange(usage.object_in_use[Index(call.task)], 0)];
         }},

    {.code = Opcode::kJoin,
     .apply =
         [](Rules& rules, const Call& call) {
           if (rules.state[call.task].status != TaskStatus::kDormant) rules.Wait();
           return CallResult::kSucceeded;
         },
     .requirement = "A join succeeds once the task has ended.",
     .allowed =
         [](const Usage& usage, TaskId caller, const Call& call, const State&) {
           return call.task != caller && call.task != TaskId{0} &&
                  usage.named[Index(caller)] == 0 &&
                  (usage.usable & ~usage.joined & Bit(call.task)) != 0;
         },
     .note_begin =
         [](Usage& usage, TaskId caller, const Call& call) {
           usage.joiners |= Bit(caller);
           usage.joined |= Bit(call.task);
           usage.being_joined |= Bit(call.task);
         },
     .note_return =
         [](Usage& usage, TaskId caller, const Call& call, CallResult) {
           usage.joiners &= ~Bit(caller);
           usage.being_joined &= ~Bit(call.task);
         }},

    {.code = Opcode::kAbortWait,
     .apply = Abort,
     .requirement = "An abort succeeds if, and only if, the task is waiting."},

    {.code = Opcode::kRaiseThreshold,
     .apply = SetThreshold,
     .allowed =
         [](const Usage& usage, TaskId caller, const Call& call, const State& state) {
           return call.urgency > state[caller].base && usage.locked == 0 &&
                  usage.held[Index(caller)] == 0 && usage.named[Index(caller)] == 0;
         },
     .note_begin = [](Usage& usage, TaskId caller,
                      const Call&) { usage.thresholded |= Bit(caller); }},

    {.code = Opcode::kRestoreThreshold,
     .apply = SetThreshold,
     .allowed = [](const Usage& usage, TaskId caller, const Call&,
                   const State&) { return (usage.thresholded & Bit(caller)) != 0; },
     .note_return = [](Usage& usage, TaskId caller, const Call&,
                       CallResult) { usage.thresholded &= ~Bit(caller); }},

    {.code = Opcode::kGetPriority,
     .apply =
         [](Rules& rules, const Call& call) {
           const auto [low, high] = rules.state[call.task].urgency;
           return low == high ? ResultOf(call.code, static_cast<int>(low)) : CallResult::kAny;
         },
     .requirement = "A task has the priority that it was given, or the one that it inherits."},

    // A kernel may take several looks to answer.
    {.code = Opcode::kIsReady,
     .apply =
         [](Rules& rules, const Call& call) {
           return rules.racy ? CallResult::kAny
                             : AsResult(rules.state[call.task].status == TaskStatus::kReady);
         },
     .requirement = "The answer is 1 for a task that is ready or running, and 0 for any other."},
};

}  // namespace

std::span<const OperationRule> TaskControlRules() { return kTaskControlRules; }

}  // namespace ctxfuzz
