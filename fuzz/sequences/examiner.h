// Looks at failing sequences closely, on one build: names the fault, shrinks the sequence, and
// finds it again where the code, and so the timing, is different.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "fuzz/sequences/subject.h"

namespace ctxfuzz {

struct Sighting {
  Sequence sequence;
  Failure failure;
};

class Examiner {
 public:
  // `build` must outlive it.
  static Result<Examiner> Open(const SubjectBuild& build);

  std::optional<Failure> Judge(const Sequence& sequence);

  // The smallest sequence found that fails in the same way. Where equal values hid some of the
  // lost registers, it shows them all.
  Sighting Shrink(Sighting sighting);

  // `sequence`, or failing that the same with its interrupts moved.
  Result<std::optional<Sighting>> Reproduce(const Sequence& sequence);

  const RunCounts& counts() const { return runner_->counts(); }

 private:
  explicit Examiner(const SubjectBuild& build) : build_(&build) {}
  bool Improve(Sighting& best, const Sequence& candidate);
  bool RemoveOps(Sighting& best);
  bool SimplifyOps(Sighting& best);

  const SubjectBuild* build_;
  std::unique_ptr<Runner> runner_;
  std::unique_ptr<Runner> gentle_;  // Leaves the memory below sp alone.
  uint64_t work_limit_ = 0;
};

std::string SignatureOf(const Subject& subject, const Failure& failure);

}  // namespace ctxfuzz
