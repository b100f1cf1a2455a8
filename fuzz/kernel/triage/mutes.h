// Tells the failures of known findings, as --mute names them, from new ones.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "fuzz/kernel/triage/diagnosis.h"

namespace ctxfuzz {

inline constexpr size_t kMaxMuted = 4096;

// For each muted signature that names only a symptom, as those of earlier releases do: the
// signatures of the faults that it has muted.
using Successors = std::map<std::string, std::set<std::string>>;

// As text, to pass them from a worker.
std::string FormatSuccessors(const Successors& successors);
void AddSuccessors(std::string_view text, Successors& successors);

// Tells the user what to write in place of each.
void NoteSuccessors(const Successors& successors, Report& report);

// A signature takes shrinking and a diagnosis, so that is done once for each muted fault. Later
// failures are known by the mark that the diagnosis gave.
class Mutes {
 public:
  // All three must outlive it.
  Mutes(const KernelUnderTest& kernel, const KernelBuild& build, const Words& signatures)
      : kernel_(kernel), build_(build), signatures_(signatures) {}

  // The place among the signatures of the one that `failing` has, if it has one.
  std::optional<size_t> Match(const Sequence& failing);

  // Shrinks a failure that does not match, without letting it turn into a fault that does.
  Result<FailingRun> ShrinkPastMuted(const FailingRun& failing_run);

  const Successors& successors() const { return successors_; }

 private:
  struct Known {
    Failure failure;
    FaultMark mark;
    size_t place;
  };

  struct Named {
    FailingRun shrunk;
    FaultMark mark;
    std::string signature;
  };

  Status Open();
  bool Holds(const Predicate& predicate, const Sequence& sequence);
  Result<Named> ShrinkAndName(const FailingRun& failing_run,
                              const std::function<bool(const Sequence&)>& allowed);
  Result<Named> Name(const FailingRun& failing_run);
  std::optional<size_t> Find(const std::string& signature) const;
  std::optional<size_t> Recognize(const FailingRun& failing_run, const Sequence* unpruned);

  const KernelUnderTest& kernel_;
  const KernelBuild& build_;
  const Words& signatures_;
  std::optional<Triage> triage_;
  Tracer* tracer_ = nullptr;
  std::vector<Known> known_;
  Successors successors_;
  std::map<size_t, int> symptom_hits_;
};

}  // namespace ctxfuzz
