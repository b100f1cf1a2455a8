// Software timers. A tick makes a callback owed. Whatever calls it, the tick's handler or a timer
// task, outranks all tasks, so none may be owed when the kernel is at rest.
#include "oracle/scheduler/objects/operation_rule.h"
#include "oracle/scheduler/state/known_bugs.h"

namespace ctxfuzz {
namespace {

// A callback that is owed only comes to this in a race, which the timer task may lose.
CallResult StopTimer(Rules& rules, const Call& call) {
  AbstractTimer& timer = rules.state.timers[call.object];
  timer = {.owed = static_cast<uint8_t>(rules.choices.Choose(timer.owed + 1))};
  return CallResult::kSucceeded;
}

void StartTimerAgo(Rules& rules, const Call& call, int elapsed) {
  StopTimer(rules, call);
  AbstractTimer& timer = rules.state.timers[call.object];
  timer.period = call.code == Opcode::kTimerStart ? call.value : call.serial;
  timer.owed += IsPeriodic(call.object) ? elapsed / timer.period : elapsed >= timer.period;
  if (IsPeriodic(call.object) || elapsed < timer.period)
    timer.ticks_left = timer.period - elapsed % timer.period;
}

CallResult StartTimerNow(Rules& rules, const Call& call) {
  if (call.value == 1 && rules.state.pending_ticks != 0)
    rules.state.waived |= rules.policy.waivers & Bit(KnownBug::kTimerStartedDuringTick);
  const bool stale = rules.racy && call.code == Opcode::kTimerReset && call.serial == 1 &&
                     rules.Shows(KnownBug::kStaleResetCallsBack);
  StartTimerAgo(rules, call, stale ? 1 : 0);
  return CallResult::kSucceeded;
}

// A kernel may stop the timer first, or read the time first, and be preempted before it goes on.
void StartTimer(Rules& rules, const Call& call) {
  AbstractTask& task = rules.state[rules.running];
  if (task.phase == Phase::kStart && rules.racy) {
    if (rules.choices.Choose(2) == 1) StopTimer(rules, call);
    task.seen = rules.state.now;
    task.phase = Phase::kCommit;
    return;
  }
  const uint8_t elapsed = task.phase == Phase::kStart ? 0 : rules.state.now - task.seen;
  StartTimerAgo(rules, call, elapsed != 0 && rules.choices.Choose(2) == 1 ? elapsed : 0);
  rules.Finish(CallResult::kSucceeded);
}

// Starting one may take several calls of the kernel's, so an application does one thing at a time.
bool TimerIsFree(const Usage& usage, TaskId, const Call& call, const State&) {
  return usage.users[ObjectOf(call)] == 0;
}

void NoteTimerStart(Usage& usage, TaskId, const Call& call) {
  usage.timers_started |= 1 << call.object;
  if (call.code == Opcode::kTimerStart) usage.timer_starts[call.object] = call;
}

void NoteTimerStop(Usage& usage, TaskId, const Call& call, CallResult) {
  usage.timers_started &= ~(1 << call.object);
  if (call.code == Opcode::kTimerDelete) usage.timer_starts[call.object] = {};
}

constexpr char kStartRequirement[] = "A timer can be started, whether or not it runs.";

constexpr OperationRule kTimerRules[] = {
    {.code = Opcode::kTimerStart,
     .apply = StartTimerNow,
     .step = StartTimer,
     .requirement = kStartRequirement,
     .allowed = TimerIsFree,
     .note_begin = NoteTimerStart},

    {.code = Opcode::kTimerReset,
     .apply = StartTimerNow,
     .step = StartTimer,
     .requirement = kStartRequirement,
     .allowed =
         [](const Usage& usage, TaskId caller, const Call& call, const State& state) {
           return call.serial != 0 && call.serial == usage.timer_starts[call.object].value &&
                  TimerIsFree(usage, caller, call, state);
         },
     .complete =
         [](const Usage& usage, TaskId, Call call, const State&) {
           call.serial = usage.timer_starts[call.object].value;
           return call;
         },
     .note_begin = NoteTimerStart},

    {.code = Opcode::kTimerStop,
     .apply = StopTimer,
     .allowed = TimerIsFree,
     .note_return = NoteTimerStop},
    {.code = Opcode::kTimerDelete,
     .apply = StopTimer,
     .requirement = kDeleteRequirement,
     .note_return = NoteTimerStop},

    {.code = Opcode::kTimerIsActive,
     .apply =
         [](Rules& rules, const Call& call) {
           return AsResult(rules.state.timers[call.object].ticks_left != 0);
         },
     .requirement = "The answer is 1 from a timer's start until it is stopped or, if it is not "
                    "periodic, expires.",
     .allowed = TimerIsFree},

    {.code = Opcode::kTimerCallback,
     .apply =
         [](Rules& rules, const Call& call) {
           uint8_t& owed = rules.state.timers[call.object].owed;
           if (owed == 0) return CallResult::kFailed;
           --owed;
           return CallResult::kSucceeded;
         },
     .requirement = kCallbackRequirement},
};

}  // namespace

std::span<const OperationRule> TimerRules() { return kTimerRules; }

}  // namespace ctxfuzz
