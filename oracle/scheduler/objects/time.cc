// Delays, ticks and time slices.
#include "oracle/scheduler/objects/operation_rule.h"
#include "oracle/scheduler/state/known_bugs.h"

namespace ctxfuzz {
namespace {

using enum TaskStatus;

// Kernels differ in what a delay returns, unless they document a delay of zero as an error.
CallResult Delay(Rules& rules, const Call& call) {
  if (call.ticks != 0) {
    rules.WaitFor(call.ticks);
  } else if (rules.policy.delay_of_zero == Policy::DelayOfZero::kFails) {
    return CallResult::kFailed;
  } else if (rules.Resolve(rules.policy.delay_of_zero, 2) == Policy::DelayOfZero::kYields) {
    rules.Rotate(rules.running);
  }
  return CallResult::kAny;
}

// A deadline that has passed is like a delay of zero.
CallResult DelayUntil(Rules& rules, const Call& call) {
  const auto left = static_cast<int32_t>(call.serial + call.ticks - rules.state.now);
  if (left > 0) {
    rules.WaitFor(left);
    return CallResult::kSucceeded;
  }
  if (rules.policy.delay_of_zero != Policy::DelayOfZero::kFails) Delay(rules, {});
  return CallResult::kFailed;
}

// The scheduler then takes them one by one.
CallResult AddTicks(Rules& rules, const Call& call) {
  rules.state.pending_ticks += call.value;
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
  ++state.now;
  for (int i = 0; i < kTimers; ++i) {
    AbstractTimer& timer = state.timers[i];
    if (timer.ticks_left == 0 || --timer.ticks_left != 0) continue;
    ++timer.owed;
    if (IsPeriodic(i)) timer.ticks_left = timer.period;
  }
  int woken = 0;
  for (AbstractTask& task : state.tasks) {
    if (task.ticks_left == kForever || task.ticks_left == 0) continue;
    woken += --task.ticks_left == 0 && task.status == kWaiting;
  }
  if (rules.policy.slice_ticks != 0 &&
      rules.policy.Waives(KnownBug::kSliceEndsWhileUnpreemptible)) {
    for (const TaskId id : state.queued())
      state[id].behind_equals |= state[id].unpreemptible && (rules.HasReadyEqual(id) || woken != 0);
  }
  if (state.locked_by == kNoTask && state.stale == Stale::kUntilTick) state.stale = Stale::kNo;
  if (rules.policy.slice_ticks != 0 && rules.running != kNoTask &&
      state[rules.running].status == kReady && !state[rules.running].has_threshold) {
    UseSlice(rules, woken);
  }
  return CallResult::kAny;
}

constexpr OperationRule kTimeRules[] = {
    {.code = Opcode::kDelay,
     .apply = Delay,
     .requirement = "Under this policy, a delay of zero is an error."},
    {.code = Opcode::kDelayUntil,
     .apply = DelayUntil,
     .requirement = "A delay until a tick waits if, and only if, that tick is still to come.",
     .complete =
         [](const Usage&, TaskId, Call call, const State& state) {
           call.serial = state.now - call.value;
           return call;
         }},
    {.code = Opcode::kCatchUp, .apply = AddTicks},
    {.code = Opcode::kSleep, .apply = AddTicks},
    {.code = Opcode::kTickCount,
     .apply = [](Rules& rules, const Call& call) { return ResultOf(call.code, rules.state.now); },
     .requirement = "The tick count goes up by one with each tick."},
    {.code = Opcode::kTick,
     .apply = Tick,
     .note_begin =
         [](Usage& usage, TaskId, const Call&) {
           usage.ticks_under_lock =
               (usage.locked | usage.thresholded) != 0 ? usage.ticks_under_lock + 1 : 0;
         }},
};

}  // namespace

std::span<const OperationRule> TimeRules() { return kTimeRules; }

}  // namespace ctxfuzz
