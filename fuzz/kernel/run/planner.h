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
  // `avoided` gets the waived bug that kept it from the call.
  Call Plan(TaskId caller, const Action& action, KnownBugSet* avoided = nullptr) const;
  bool Allows(TaskId caller, const Call& call) const;

  // Empty when the handler is to leave the kernel alone.
  std::optional<Call> PlanForHandler(const Action& action) const;

  std::optional<Call> PlanForCallback(int timer) const;

  // What would get an idle kernel going again. Empty if nothing can.
  std::optional<Interrupt> PlanWakeUp() const;

 private:
  KnownBugSet WaivedBugOf(const Call& call) const;
  Call Resolve(TaskId caller, const Action& action) const;
  TaskId PickTask(Parameter parameter, const Argument& argument) const;
  const State& state() const { return oracle_.scheduler().states()[0]; }

  const Guest& guest_;
  const KernelOracle& oracle_;
  TaskSet ids_;
};

Urgency UrgencyOf(const Guest& guest, const Argument& priority);

// What ends the wait of task `id` in `call`. kWork if only time can.
Action ActionThatWakes(TaskId id, const Call& call);

// The action that asks for exactly `call`.
Action ActionOf(const Guest& guest, const Call& call);

}  // namespace ctxfuzz
