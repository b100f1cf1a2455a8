// Measures shrinking, causes and signatures on planted faults, where the answer is known.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "fuzz/kernel/triage/triage.h"

namespace ctxfuzz {

// Of one failing sequence.
struct CauseTrial {
  size_t steps = 0;  // After shrinking: those that run, and the interrupts that it asks for.
  Words causes;      // Their functions.
  // The place among them, from 1, of the first function that the patch is in. 0 if there is none.
  size_t rank = 0;
  bool patch_runs = false;
  FindingKind kind = FindingKind::kFault;
  std::string signature;  // As if all faults were in kernels of one name.
  std::string sequence;
  double cpu_seconds = 0;  // For shrinking and causes.
};

// The numbers of the lines of `after` that `before` lacks, and of those that follow a removed one.
std::set<int> ChangedLines(std::string_view before, std::string_view after);

// The functions of `image` that the patch of `fault` is in.
Result<std::set<std::string>> PatchedFunctions(const Fault& fault, const Image& image);

Result<CauseTrial> MeasureCauses(Triage& triage, const FailingRun& failing_run,
                                 const std::set<std::string>& patched);

struct FaultCauses {
  std::set<std::string> patched;
  std::vector<CauseTrial> trials;  // One for each seed that caught it.

  std::set<std::string> Signatures() const;
};

struct CauseTotals {
  size_t faults = 0;
  size_t signatures = 0;
  size_t ranked = 0;  // Trials in which the patch runs.
  size_t in_first_three = 0;
  size_t pairs = 0;  // Of faults of one kind, in different functions.
  size_t colliding = 0;
  double worst_cpu_seconds = 0;
};

CauseTotals SumCauses(const std::vector<FaultCauses>& faults);

}  // namespace ctxfuzz
