#include "oracle/scheduler/explain.h"

#include <fmt/core.h>

namespace ctxfuzz {
namespace {

using enum ScheduleError::Rule;

TaskId Rightful(const State& state, bool ties_open) {
  for (const TaskId id : state.queued()) {
    if (MayRun(state, id, ties_open)) return id;
  }
  return kNoTask;
}

std::string Boost(const State& state, TaskId id) {
  if (state[id].urgency.low <= state[id].base) return "";
  return fmt::format(", with task {} inheriting a priority through a mutex", Index(id));
}

}  // namespace

ScheduleError ExplainBrokenLock(const State& state) {
  return {kLockBroken, "another task ran while the scheduler was locked",
          fmt::format("task {} holds the lock", Index(state.locked_by)), state.locked_by};
}

ScheduleError ExplainNotReady(const State& state, const Calls& calls, TaskId ran) {
  const AbstractTask& task = state[ran];
  std::string why = "its call has not taken effect";
  if (task.status == TaskStatus::kDormant) why = "it has ended, or was never created";
  if (task.status == TaskStatus::kSuspended) why = "it is suspended";
  if (task.status == TaskStatus::kWaiting) {
    why = fmt::format("it is still waiting ({})", Describe(calls[Index(ran)], 0));
    if (task.ticks_left != kForever) why += fmt::format(", with {} to go", task.ticks_left);
  }
  return {kNotReady, fmt::format("task {} ran although it is not ready", Index(ran)), why,
          Rightful(state, false)};
}

ScheduleError ExplainWrongResult(const Call& call, TaskId id, CallResult actual,
                                 std::optional<CallResult> expected) {
  const bool failed = actual == CallResult::kFailed;
  std::string title = fmt::format("a call {} that should have {}", failed ? "failed" : "succeeded",
                                  failed ? "succeeded" : "failed");
  if (OperationOf(call.code).returns == Returns::kCount) {
    title = fmt::format("a call returned {}{}", static_cast<int>(actual),
                        actual == CallResult::kTooLarge ? " or more" : "");
    if (expected) title += fmt::format(" instead of {}", static_cast<int>(*expected));
  }
  return {kWrongResult, title,
          fmt::format("{}: {}", id == kNoTask ? "a handler" : fmt::format("task {}", Index(id)),
                      call.code == Opcode::kCreate ? "create a task" : Describe(call, 0)),
          id};
}

ScheduleError ExplainWrongTask(const State& state, TaskId ran, bool ties_open) {
  const TaskId expected = Rightful(state, ties_open);
  std::string why = "is ready and more urgent" + Boost(state, expected);
  if (state.forced == expected) {
    why = "is the one that was switched to";
  } else if (state.locked_by == expected) {
    why = "holds the scheduler lock";
  } else if (state[expected].urgency.low <= state[ran].urgency.high) {
    why = "is as urgent, and it is its turn" + Boost(state, expected);
  }
  return {kWrongTask, fmt::format("task {} ran instead of task {}", Index(ran), Index(expected)),
          fmt::format("task {} {}", Index(expected), why), expected};
}

ScheduleError ExplainIdle(const State& state, const Calls& calls) {
  const TaskId expected = Rightful(state, true);
  const Call& call = calls[Index(expected)];
  const Operation& operation = OperationOf(call.code);
  const bool waited = operation.Has(Parameter::kDelay) || operation.Has(Parameter::kTimeout);
  return {kIdleWithWork,
          fmt::format("the kernel went idle while task {} is ready", Index(expected)),
          waited ? fmt::format("its wait is over ({})", Describe(call, 0)) : "nothing stops it",
          expected};
}

}  // namespace ctxfuzz
