// Turns what a sequence asks for into calls that a correct application could make at this moment.
#pragma once

#include <optional>

#include "fuzz/kernel/input/sequence.h"
#include "fuzz/kernel/run/guest.h"
#include "oracle/kernel/kernel_oracle.h"

namespace ctxfuzz {

class Planner {
 public:
  // Only the ids in `ids` are used.
  Planner(const Guest& guest, const KernelOracle& oracle, TaskSet ids)
      : guest_(guest), oracle_(oracle), ids_(ids) {}

  // In place of what is not allowed, a task unlocks the scheduler, yields or works.
  Call Plan(TaskId caller, const Action& action) const;
  bool Allows(TaskId caller, const Call& call) const;

  // Empty when the handler is to leave the kernel alone.
  std::optional<Call> PlanForHandler(const Action& action) const;

  // What would get an idle kernel going again. Empty if nothing can.
  std::optional<Interrupt> PlanWakeUp() const;

 private:
  Call Resolve(TaskId caller, const Action& action) const;
  TaskId PickTask(Parameter parameter, const Argument& argument) const;
  const State& state() const { return oracle_.scheduler().states()[0]; }

  const Guest& guest_;
  const KernelOracle& oracle_;
  TaskSet ids_;
};

Urgency UrgencyOf(const Guest& guest, const Argument& priority);

// The action that asks for exactly `call`.
Action ActionOf(const Guest& guest, const Call& call);

}  // namespace ctxfuzz
