// Looks at failing sequences closely, on one build: judges them, and finds a fault
// again where the code, and so the timing, is different.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "fuzz/kernel/build/kernel_build.h"
#include "fuzz/kernel/triage/tracer.h"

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

  // For trying many endings. See Runner.
  std::shared_ptr<const Snapshot> RunTo(const Sequence& sequence, size_t place) {
    return runner_->RunTo(sequence, place);
  }
  bool FailsFrom(const Snapshot& from, const Sequence& sequence) {
    return runner_->Run(sequence, &from).has_value();
  }

  // The same one each time.
  Result<Tracer*> OpenTracer();

  // Guest instructions that `Judge`, `Timeline`, `RunTo` and `FailsFrom` have run.
  uint64_t work() const;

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
  std::unique_ptr<Tracer> tracer_;
};

}  // namespace ctxfuzz
