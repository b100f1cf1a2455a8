#include "oracle/scheduler/explain.h"

#include <fmt/core.h>

#include "base/text.h"
#include "oracle/scheduler/objects/operation_rule.h"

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
  if (state[id].has_threshold)
    return fmt::format(", with task {} holding a preemption threshold", Index(id));
  return fmt::format(", with task {} inheriting a priority through a mutex", Index(id));
}

constexpr char kLockRequirement[] = "While a task holds the scheduler lock, no other task runs.";

}  // namespace

ScheduleError ExplainBrokenLock(const State& state) {
  return {kLockBroken, "another task ran while the scheduler was locked",
          fmt::format("task {} holds the lock", Index(state.locked_by)), state.locked_by,
          kLockRequirement};
}

ScheduleError ExplainNotReady(const State& state, const Calls& calls, TaskId ran) {
  const AbstractTask& task = state[ran];
  std::string why = "its call has not taken effect";
  const char* requirement = "A call returns only after it has taken effect.";
  if (task.status == TaskStatus::kDormant) {
    why = "it has ended, or was never created";
    requirement = "A task runs only between its creation and its end.";
  } else if (task.status == TaskStatus::kSuspended) {
    why = "it is suspended";
    requirement = "A suspended task does not run until it is resumed.";
  } else if (task.status == TaskStatus::kWaiting) {
    requirement = "A waiting task does not run until it gets what it waits for, or its time is up.";
    why = fmt::format("it is still waiting ({})", Describe(calls[Index(ran)], 0));
    if (task.ticks_left != kForever) why += fmt::format(", with {} to go", task.ticks_left);
  }
  return {kNotReady, fmt::format("task {} ran although it is not ready", Index(ran)), why,
          Rightful(state, false), requirement};
}

ScheduleError ExplainWrongResult(const Call& call, TaskId id, CallResult actual,
                                 std::optional<CallResult> expected) {
  if (call.code == Opcode::kTimerCallback) {
    return {kTimer, "a timer called back when it was not due",
            fmt::format("timer {} is stopped, or its period has not ended", call.object), kNoTask,
            kCallbackRequirement};
  }
  const Returns returns = OperationOf(call.code).returns;
  const bool failed = actual == CallResult::kFailed;
  std::string title = fmt::format("a call {} that should have {}", failed ? "failed" : "succeeded",
                                  failed ? "succeeded" : "failed");
  if (returns != Returns::kStatus &&
      (returns != Returns::kMemory || actual == CallResult::kTooLarge)) {
    title = "a call returned " + Describe(call.code, actual);
    if (expected) title += " instead of " + Describe(call.code, *expected);
  }
  return {kWrongResult, title,
          fmt::format("{}: {}", id == kNoTask ? "a handler" : fmt::format("task {}", Index(id)),
                      call.code == Opcode::kCreate ? "create a task" : Describe(call, 0)),
          id, RuleOf(call.code).requirement};
}

ScheduleError ExplainEqualPreemption(TaskId preempted, TaskId ran) {
  return {kWrongTask, fmt::format("task {} ran instead of task {}", Index(ran), Index(preempted)),
          fmt::format("task {} is as urgent, and has not given up the processor", Index(preempted)),
          preempted, "Without time slices, a task is not preempted by one of its own priority."};
}

ScheduleError ExplainMissedCallback(int timer) {
  return {kTimer, "a timer did not call back",
          fmt::format("the period of timer {} has ended", timer), kNoTask, kCallbackRequirement};
}

ScheduleError ExplainLongSleep(uint32_t ticks, uint32_t deadline) {
  return {kSleep, "the kernel means to sleep past a deadline",
          fmt::format("it asks for {}, and a wait or a timer ends after {}", Plural(ticks, "tick"),
                      deadline),
          kNoTask, "A tickless sleep ends no later than the next timeout."};
}

ScheduleError ExplainWrongTask(const State& state, TaskId ran, bool ties_open) {
  const TaskId expected = Rightful(state, ties_open);
  std::string why = "is ready and more urgent" + Boost(state, expected);
  const char* requirement = Boost(state, expected).empty()
                                ? "The most urgent ready task runs."
                                : "The most urgent ready task runs, and a task inherits the "
                                  "priority of those that wait for its mutexes.";
  if (state.forced == expected) {
    requirement = "A direct switch runs the task that it names.";
    why = "is the one that was switched to";
  } else if (state.locked_by == expected) {
    requirement = kLockRequirement;
    why = "holds the scheduler lock";
  } else if (state[expected].urgency.low <= state[ran].urgency.high) {
    requirement = "Ready tasks of equal priority take turns in the order of their queue.";
    why = "is as urgent, and it is its turn" + Boost(state, expected);
  }
  return {kWrongTask, fmt::format("task {} ran instead of task {}", Index(ran), Index(expected)),
          fmt::format("task {} {}", Index(expected), why), expected, requirement};
}

ScheduleError ExplainIdle(const State& state, const Calls& calls) {
  const TaskId expected = Rightful(state, true);
  const Call& call = calls[Index(expected)];
  const Operation& operation = OperationOf(call.code);
  const bool waited = operation.Has(Parameter::kDelay) || operation.Has(Parameter::kTimeout);
  return {kIdleWithWork,
          fmt::format("the kernel went idle while task {} is ready", Index(expected)),
          waited ? fmt::format("its wait is over ({})", Describe(call, 0)) : "nothing stops it",
          expected, "The kernel idles only when no task is ready."};
}

ScheduleError ExplainMisplacement(const State& state, const Calls& calls,
                                  const Misplacement& found) {
  const auto [rule, core, running, rival] = found;
  if (rule == Misplacement::Rule::kNotReady) {
    ScheduleError error = ExplainNotReady(state, calls, running);
    error.expected = kNoTask;
    return error;
  }
  if (rule == Misplacement::Rule::kAffinity) {
    return {kAffinity, fmt::format("task {} stayed on core {}", Index(running), Index(core)),
            "its affinity excludes that core", kNoTask,
            "A task runs only on the cores that it is kept to."};
  }
  if (rule == Misplacement::Rule::kPreempted) {
    return {kPreempted, fmt::format("task {} lost its core", Index(rival)),
            "it has disabled preemption", rival,
            "A task that has disabled preemption keeps running."};
  }
  const std::string why = fmt::format("task {} is ready", Index(rival));
  if (rule == Misplacement::Rule::kOnePriority) {
    return {kWrongTask, fmt::format("task {} kept running on core {}", Index(running), Index(core)),
            why + " and more urgent" + Boost(state, rival), rival,
            "Where one priority runs at a time, no task runs while a more urgent one is ready."};
  }
  static constexpr char kRequirement[] =
      "At rest, no ready task outranks what runs on a core that it may use.";
  if (running == kNoTask) {
    return {kIdleWithWork, fmt::format("core {} idles while {}", Index(core), why),
            "it has no core, and may use that one", rival, kRequirement};
  }
  return {kWrongTask,
          fmt::format("task {} ran on core {} instead of task {}", Index(running), Index(core),
                      Index(rival)),
          why + " and more urgent, and may use that core" + Boost(state, rival), rival,
          kRequirement};
}

}  // namespace ctxfuzz
