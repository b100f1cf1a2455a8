// Operations on tasks, and the scheduler lock.
#include <algorithm>

#include "oracle/scheduler/objects/operation_rule.h"
#include "oracle/scheduler/state/known_bugs.h"

namespace ctxfuzz {
namespace {

using enum CallResult;
using enum TaskStatus;

// Those that can run without another task's help. Some must remain, or the sequence is stuck.
TaskSet Runnable(const Usage& usage, const State& state) {
  return usage.preemptive ? usage.usable & ~usage.Suspended(state) : state.ready;
}

constexpr OperationRule kTaskRules[] = {
    {.code = Opcode::kCreate,
     .apply =
         [](Rules& rules, const Call& call) {
           rules.state[call.task] = {.base = call.urgency, .urgency = {call.urgency, call.urgency}};
           rules.MakeReady(call.task);
           return kSucceeded;
         },
     .requirement = "A task can be created with a valid priority and a stack of its own.",
     .allowed = [](const Usage& usage, TaskId, const Call& call,
                   const State&) { return (usage.taken & Bit(call.task)) == 0; },
     .note_begin = [](Usage& usage, TaskId, const Call& call) { usage.taken |= Bit(call.task); },
     .note_return = [](Usage& usage, TaskId, const Call& call,
                       CallResult) { usage.usable |= Bit(call.task); }},

    {.code = Opcode::kExit,
     .apply =
         [](Rules& rules, const Call&) {
           EndTask(rules, rules.running);
           return kAny;
         },
     .allowed =
         [](const Usage& usage, TaskId caller, const Call&, const State& state) {
           // Task 0 is the boot context, which a port may not be able to start again.
           return caller != TaskId{0} && (usage.usable & Bit(caller)) != 0 &&
                  usage.named[Index(caller)] == 0 && usage.held[Index(caller)] == 0 &&
                  (Runnable(usage, state) & ~Bit(caller)) != 0;
         },
     .complete =
         [](const Usage& usage, TaskId caller, Call call, const State&) {
           return usage.held[Index(caller)] != 0 ? UnlockHeldMutex(usage, caller, call) : call;
         },
     .note_begin =
         [](Usage& usage, TaskId caller, const Call&) {
           usage.usable &= ~Bit(caller);
           usage.ending |= Bit(caller);
         }},

    {.code = Opcode::kYield,
     .apply =
         [](Rules& rules, const Call&) {
           rules.Rotate(rules.running);
           return kAny;
         }},

    {.code = Opcode::kSuspend,
     .apply =
         [](Rules& rules, const Call& call) {
           AbstractTask& task = rules.state[call.task];
           if (task.status == kReady) {
             rules.Withdraw(call.task, kSuspended);
           } else if (task.status == kWaiting) {
             task.suspend_after_wait = true;
             if (rules.Resolve(rules.policy.suspend_waiting, 2) ==
                 Policy::SuspendWaiting::kEndsWait) {
               rules.AbortWait(call.task);
             }
           }
           return kAny;
         },
     .allowed = [](const Usage& usage, TaskId, const Call& call,
                   const State& state) { return (Runnable(usage, state) & ~Bit(call.task)) != 0; }},

    {.code = Opcode::kResume,
     .apply =
         [](Rules& rules, const Call& call) {
           AbstractTask& task = rules.state[call.task];
           task.suspend_after_wait = false;
           if (task.status == kSuspended) {
             rules.MakeReady(call.task);
           } else if (task.status == kWaiting && rules.Resolve(rules.policy.resume_waiting, 2) ==
                                                     Policy::ResumeWaiting::kEndsWait) {
             rules.AbortWait(call.task);
           }
           return kAny;
         }},

    {.code = Opcode::kSetPriority,
     .apply =
         [](Rules& rules, const Call& call) {
           rules.SetPriority(call.task, call.urgency);
           return kAny;
         }},

    {.code = Opcode::kSwitchTo,
     .apply =
         [](Rules& rules, const Call& call) {
           rules.state.forced = call.task;
           return kAny;
         },
     .allowed = [](const Usage&, TaskId, const Call& call,
                   const State& state) { return (state.ready & Bit(call.task)) != 0; }},

    {.code = Opcode::kLockScheduler,
     .apply =
         [](Rules& rules, const Call&) {
           rules.state.locked_by = rules.running;
           return kAny;
         },
     // A timer task could not run meanwhile.
     .allowed = [](const Usage& usage, TaskId, const Call&,
                   const State&) { return usage.timers_started == 0 && usage.thresholded == 0; },
     .note_begin = [](Usage& usage, TaskId caller, const Call&) { usage.locked |= Bit(caller); }},

    {.code = Opcode::kUnlockScheduler,
     .apply =
         [](Rules& rules, const Call&) {
           rules.state.locked_by = kNoTask;
           if (rules.policy.unlock_reschedules != Policy::Maybe::kYes ||
               rules.policy.Waives(KnownBug::kUnlockMissesReschedule)) {
             rules.state.stale = std::max(rules.state.stale, Stale::kUntilTick);
           }
           return kAny;
         },
     .allowed = [](const Usage& usage, TaskId caller, const Call&,
                   const State&) { return (usage.locked & Bit(caller)) != 0; },
     .note_begin =
         [](Usage& usage, TaskId caller, const Call&) {
           usage.locked &= ~Bit(caller);
           usage.ticks_under_lock = 0;
         }},
};

}  // namespace

void EndTask(Rules& rules, TaskId id) {
  rules.state.waiting &= ~Bit(id);
  rules.Withdraw(id, kDormant);
  rules.state[id] = {};
  if (rules.policy.cores > 1) rules.state.Exclude(id, 0);
  for (TaskSet rest = rules.state.waiting; rest != 0; rest &= rest - 1) {
    const Call& call = rules.CallOf(First(rest));
    if (call.code == Opcode::kJoin && call.task == id) rules.EndWait(First(rest), kSucceeded);
  }
}

std::span<const OperationRule> TaskRules() { return kTaskRules; }

}  // namespace ctxfuzz
