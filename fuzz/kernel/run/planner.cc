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
    if (parameter == Parameter::kCaller || parameter == Parameter::kNone) continue;
    const bool ticks = parameter == Parameter::kTimeout;
    action.arguments[i].value =
        static_cast<int16_t>(ticks ? call.ticks : guest.ArgumentOf(parameter, call));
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
  Call call = {action.code};
  for (int i = 0; i < kMaxParameters; ++i) {
    const Argument& argument = action.arguments[i];
    switch (const Parameter parameter = OperationOf(action.code).parameters[i]) {
      case Parameter::kNone:
        return call;
      case Parameter::kNewTask:
      case Parameter::kTask:
      case Parameter::kSuspendedTask:
      case Parameter::kReadyTask:
        call.task = PickTask(parameter, argument);
        break;
      case Parameter::kCaller:
        call.task = caller;
        break;
      case Parameter::kPriority:
        call.urgency = UrgencyOf(guest_, argument);
        break;
      case Parameter::kSemaphore:
      case Parameter::kMutex:
      case Parameter::kMutexToUnlock:
        call.object = argument.value;
        break;
      case Parameter::kTimeout:
        call.ticks = caller == kNoTask || oracle_.usage().locked != 0 ? 0 : argument.value;
        break;
      case Parameter::kDelay:
        call.ticks = argument.value;
        break;
    }
  }
  return call;
}

bool Planner::Allows(TaskId caller, const Call& call) const {
  const auto& functions = caller == kNoTask ? guest_.from_handler : guest_.from_task;
  return functions[Index(call.code)] != 0 && oracle_.usage().Allows(caller, call, state());
}

Call Planner::Plan(TaskId caller, const Action& action) const {
  Call call = Resolve(caller, action);
  if (const auto instead = RuleOf(call.code).instead) call = instead(oracle_.usage(), caller, call);
  if (OperationOf(call.code).workload && !guest_.Offers(call.code)) call = {};
  if (Allows(caller, call)) return call;
  if ((oracle_.usage().locked & Bit(caller)) != 0) return {Opcode::kUnlockScheduler};
  return {guest_.Offers(call.code) ? Opcode::kYield : Opcode::kWork};
}

std::optional<Call> Planner::PlanForHandler(const Action& action) const {
  const Call call = Resolve(kNoTask, action);
  return Allows(kNoTask, call) ? std::optional(call) : std::nullopt;
}

std::optional<Interrupt> Planner::PlanWakeUp() const {
  std::optional<Interrupt> best;
  for (const TaskId id : state().queued()) {
    if (state()[id].ticks_left != kForever) return TickAfter(0);
    const Call& call = oracle_.scheduler().calls()[Index(id)];
    const Action give = {Opcode::kGive, {{{call.object}}}};
    if (call.code == Opcode::kTake && PlanForHandler(give)) best = {Line::kLow, 0, give};
  }
  const Action resume = {Opcode::kResume, {{{0, Selector::kSuspended}}}};
  if (!best && oracle_.usage().Suspended(state()) != 0 && PlanForHandler(resume)) {
    best = {Line::kLow, 0, resume};
  }
  return best;
}

}  // namespace ctxfuzz
