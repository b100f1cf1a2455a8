// Looks at failing sequences closely, on one build: names the fault, shrinks the sequence, and
// finds it again where the code, and so the timing, is different.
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

  // The smallest sequence found that fails in the same way. Where equal values hid some of the
  // lost registers, it shows them all.
  FailingRun Shrink(FailingRun failing_run);

  // `sequence`, or failing that the same with its interrupts moved.
  Result<std::optional<FailingRun>> Reproduce(const Sequence& sequence);

  const RunCounts& counts() const { return runner_->counts(); }

 private:
  explicit Triage(const KernelBuild& build) : build_(&build) {}
  bool Improve(FailingRun& best, const Sequence& candidate);
  bool RemoveOps(FailingRun& best);
  bool SimplifyOps(FailingRun& best);

  const KernelBuild* build_;
  std::unique_ptr<Runner> runner_;
  std::unique_ptr<Runner> gentle_;  // Leaves the memory below sp alone.
  uint64_t work_limit_ = 0;
};

std::string SignatureOf(const KernelUnderTest& kernel, const Failure& failure);

}  // namespace ctxfuzz
