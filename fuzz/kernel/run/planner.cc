#include "fuzz/kernel/run/planner.h"

#include <algorithm>

#include "oracle/scheduler/objects/operation_rule.h"

namespace ctxfuzz {
namespace {

// The first of `set` from `id` on, going round.
TaskId FirstFrom(TaskSet set, int id) {
  const TaskSet later = set & (~TaskSet{0} << id % kMaxTasks);
  return set == 0 ? kNoTask : First(later != 0 ? later : set);
}

}  // namespace

Urgency UrgencyOf(const Guest& guest, const Argument& priority) {
  const int last = guest.priority_count() - 1;
  if (priority.by == Selector::kLevel) return static_cast<Urgency>((last * priority.value + 2) / 3);
  if (priority.by == Selector::kScale) return static_cast<Urgency>(last * priority.value / 63);
  const int64_t distance = int64_t{priority.value} - guest.binding.least_urgent;
  return static_cast<Urgency>(std::clamp<int64_t>(distance * guest.priority_direction(), 0, last));
}

Action ActionOf(const Guest& guest, const Call& call) {
  Action action = {call.code};
  for (int i = 0; i < kMaxParameters; ++i) {
    const Parameter parameter = OperationOf(call.code).parameters[i];
    if (RowOf(parameter).key.empty()) continue;
    const bool ticks = parameter == Parameter::kTimeout;
    action.arguments[i].value =
        static_cast<int16_t>(ticks ? call.ticks : guest.ArgumentOf(parameter, call));
  }
  return action;
}

Action ActionThatWakes(TaskId id, const Call& call) {
  Action action = {OperationOf(call.code).woken_by};
  for (int i = 0; i < kMaxParameters; ++i) {
    const Parameter parameter = OperationOf(action.code).parameters[i];
    const ParameterRow& row = RowOf(parameter);
    const int value = row.field == CallField::kTask     ? Index(id)
                      : row.field == CallField::kObject ? call.object
                      : parameter == Parameter::kSize   ? kStreamSizes[0]
                      : parameter == Parameter::kBits   ? kAllFlags
                                                        : 0;
    action.arguments[i].value = static_cast<int16_t>(value);
  }
  return action;
}

TaskId Planner::PickTask(Parameter parameter, const Argument& argument) const {
  const Usage& usage = oracle_.usage();
  if (parameter == Parameter::kReadyTask) return FirstFrom(state().ready, argument.value);
  const int id = argument.value % static_cast<int>(std::bit_width(ids_));
  if (parameter == Parameter::kNewTask) return FirstFrom(ids_ & ~usage.taken, id);
  const TaskSet preferred = argument.by == Selector::kSuspended ? usage.Suspended(state()) : 0;
  return FirstFrom(preferred != 0 ? preferred : usage.usable, id);
}

Call Planner::Resolve(TaskId caller, const Action& action) const {
  const Operation& operation = OperationOf(action.code);
  Call call = {action.code};
  for (int i = 0; i < kMaxParameters && operation.parameters[i] != Parameter::kNone; ++i) {
    const Parameter parameter = operation.parameters[i];
    const ParameterRow& row = RowOf(parameter);
    const Argument& argument = action.arguments[i];
    if (row.field == CallField::kTask) {
      call.task = parameter == Parameter::kCaller ? caller : PickTask(parameter, argument);
    } else if (row.field == CallField::kUrgency) {
      call.urgency = UrgencyOf(guest_, argument);
    } else if (parameter == Parameter::kTimeout) {
      call.ticks = caller == kNoTask || oracle_.usage().MustNotWait(caller) ? 0 : argument.value;
    } else {
      call.Set(row.field, std::clamp<int>(argument.value, row.low, row.high));
    }
  }
  if (!guest_.Has(operation.object, call.object) && call.code != Opcode::kExit)
    call.object %= kOrdinaryObjects;
  const auto complete = RuleOf(call.code).complete;
  return complete != nullptr ? complete(oracle_.usage(), caller, call, state()) : call;
}

KnownBugSet Planner::WaivedBugOf(const Call& call) const {
  const std::optional<KnownBug> bug = oracle_.usage().SetsOff(call);
  return bug ? oracle_.scheduler().policy().waivers & Bit(*bug) : 0;
}

bool Planner::Allows(TaskId caller, const Call& call) const {
  const auto& functions = caller == kNoTask ? guest_.from_handler : guest_.from_task;
  // An application must know for sure who is using an object that it deletes, and that the start
  // of a delay has passed.
  if ((OperationOf(call.code).Is(kDeletes) || call.code == Opcode::kDelayUntil) &&
      oracle_.scheduler().states().size() != 1)
    return false;
  return functions[Index(call.code)] != 0 && oracle_.usage().Allows(caller, call, state()) &&
         WaivedBugOf(call) == 0;
}

Call Planner::Plan(TaskId caller, const Action& action, KnownBugSet* avoided) const {
  const Usage& usage = oracle_.usage();
  Call call = Resolve(caller, action);
  if (OperationOf(call.code).workload && !guest_.Offers(call.code)) call = {};
  if (Allows(caller, call)) return call;
  if (avoided != nullptr && call.task != kNoTask) *avoided = WaivedBugOf(call);
  if ((usage.locked & Bit(caller)) != 0) return {Opcode::kUnlockScheduler};
  if ((usage.thresholded & Bit(caller)) != 0)
    return {guest_.cores() > 1 ? Opcode::kEnablePreemption : Opcode::kRestoreThreshold};
  return {guest_.Offers(call.code) ? Opcode::kYield : Opcode::kWork};
}

std::optional<Call> Planner::PlanForHandler(const Action& action) const {
  const Call call = Resolve(kNoTask, action);
  return Allows(kNoTask, call) ? std::optional(call) : std::nullopt;
}

// It has the rights of a handler, and uses the functions of a task.
std::optional<Call> Planner::PlanForCallback(int timer) const {
  const Action actions[] = {{},
                            {Opcode::kGive},
                            {Opcode::kQueueSend},
                            {Opcode::kFlagsSet, {{{0}, {1}}}},
                            {Opcode::kResume, {{{0, Selector::kSuspended}}}},
                            {Opcode::kTimerStop, {{{static_cast<int16_t>(timer)}}}}};
  const Call call = Resolve(kNoTask, actions[oracle_.usage().timer_starts[timer].option]);
  const bool allowed = call.code != Opcode::kWork && guest_.Offers(call.code) &&
                       oracle_.usage().Allows(kNoTask, call, state()) && WaivedBugOf(call) == 0;
  return allowed ? std::optional(call) : std::nullopt;
}

std::optional<Interrupt> Planner::PlanWakeUp() const {
  std::optional<Interrupt> best;
  for (const TaskId id : state().queued()) {
    if (state()[id].ticks_left != kForever) return TickAfter(0);
    const Action wake = ActionThatWakes(id, oracle_.scheduler().calls()[Index(id)]);
    if (wake.code != Opcode::kWork && PlanForHandler(wake)) best = {Line::kLow, 0, wake};
  }
  const Action resume = {Opcode::kResume, {{{0, Selector::kSuspended}}}};
  if (!best && oracle_.usage().Suspended(state()) != 0 && PlanForHandler(resume)) {
    best = {Line::kLow, 0, resume};
  }
  return best;
}

}  // namespace ctxfuzz
