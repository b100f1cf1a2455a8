// Looks at failing sequences closely, on one build: names the fault, and finds it
// again where the code, and so the timing, is different.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "fuzz/kernel/build/kernel_build.h"

namespace ctxfuzz {

struct FailingRun {
  Sequence sequence;
  Failure failure;
};

class Triage {
 public:
  // `build` must outlive it.
  static Result<Triage> Open(const KernelBuild& build);

  std::optional<Failure> Judge(const Sequence& sequence);

  // What happens in a run of it. This lasts until the next call.
  const std::vector<TimelineEvent>& Timeline(const Sequence& sequence);

  // `sequence`, or failing that the same with its interrupts moved.
  Result<std::optional<FailingRun>> Reproduce(const Sequence& sequence);

  const RunCounts& counts() const { return runner_->counts(); }
  const KernelBuild& build() const { return *build_; }
  const Guest& guest() const { return runner_->guest(); }

 private:
  explicit Triage(const KernelBuild& build) : build_(&build) {}

  const KernelBuild* build_;
  std::unique_ptr<Runner> runner_;
  std::unique_ptr<Runner> gentle_;  // Leaves the memory below sp alone.
  std::unique_ptr<std::vector<TimelineEvent>> timeline_ =
      std::make_unique<std::vector<TimelineEvent>>();
  std::unique_ptr<Runner> narrator_;  // Keeps that timeline.
};

std::string SignatureOf(const KernelUnderTest& kernel, const Failure& failure);

}  // namespace ctxfuzz
