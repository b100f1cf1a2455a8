// Delays, ticks and time slices.
#include "oracle/scheduler/objects/operation_rule.h"

namespace ctxfuzz {
namespace {

using enum TaskStatus;

// Kernels differ in what a delay returns, unless they document a delay of zero as an error.
CallResult Delay(Rules& rules, const Call& call) {
  if (call.ticks != 0) {
    rules.state[rules.running].ticks_left = call.ticks;
    rules.Wait();
  } else if (rules.policy.delay_of_zero == Policy::DelayOfZero::kFails) {
    return CallResult::kFailed;
  } else if (rules.Resolve(rules.policy.delay_of_zero, 2) == Policy::DelayOfZero::kYields) {
    rules.Rotate(rules.running);
  }
  return CallResult::kAny;
}

// `woken` is how many tasks this tick wakes.
void UseSlice(Rules& rules, int woken) {
  const Policy& policy = rules.policy;
  AbstractTask& task = rules.state[rules.running];
  const bool exact = policy.slice == Policy::Slice::kExact;
  if (exact && (!task.slice_unsure || policy.slice_ticks == 1)) {
    if (++task.slice_used >= policy.slice_ticks) rules.Rotate(rules.running);
    return;
  }
  // All that is known is that the slice ends after so many ticks with a rival. Without one it may
  // have ended unseen. A tick that wakes a task need not be charged to this one.
  if (!rules.HasReadyEqual(rules.running)) {
    task.slice_used = 0;
    return;
  }
  if (woken == 0) ++task.slice_used;
  if (task.slice_used < policy.slice_ticks && rules.choices.Choose(2) == 0) return;
  rules.Rotate(rules.running);
  // The task whose turn it now is may get a whole slice, whatever was left of its last.
  for (TaskSet rest = exact ? 0 : rules.state.ready; rest != 0; rest &= rest - 1) {
    AbstractTask& other = rules.state[First(rest)];
    if (other.urgency.high >= task.urgency.low) other.slice_used = 0;
  }
}

// The scheduler then ends the waits whose time is up, one step each.
CallResult Tick(Rules& rules, const Call&) {
  State& state = rules.state;
  int woken = 0;
  for (AbstractTask& task : state.tasks) {
    if (task.ticks_left == kForever || task.ticks_left == 0) continue;
    woken += --task.ticks_left == 0 && task.status == kWaiting;
  }
  if (state.locked_by == kNoTask && state.stale == Stale::kUntilTick) state.stale = Stale::kNo;
  if (rules.policy.slice_ticks != 0 && rules.running != kNoTask &&
      state[rules.running].status == kReady) {
    UseSlice(rules, woken);
  }
  return CallResult::kAny;
}

constexpr OperationRule kTimeRules[] = {
    {.code = Opcode::kDelay, .apply = Delay},
    {.code = Opcode::kTick,
     .apply = Tick,
     .note_begin =
         [](Usage& usage, TaskId, const Call&) {
           usage.ticks_under_lock = usage.locked != 0 ? usage.ticks_under_lock + 1 : 0;
         }},
};

}  // namespace

std::span<const OperationRule> TimeRules() { return kTimeRules; }

}  // namespace ctxfuzz
