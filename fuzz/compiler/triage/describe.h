// A suspect build as a finding.
#pragma once

#include <string>

#include "fuzz/compiler/screens/suspect_build.h"
#include "fuzz/compiler/triage/investigate.h"
#include "reports/finding.h"

namespace ctxfuzz::programs {

// Its signature is that of the crash, or else of this program with this family and symptom.
Finding DescribeSuspect(const Program& program, const SuspectBuild& suspect);

void AddInvestigation(const Investigation& investigation, Finding& finding);

// What a right build does, and what the suspect does, in words that differ only where they do.
struct Mismatch {
  std::string expected;
  std::string actual;
};
Mismatch MismatchOf(const Program& program, const SuspectBuild& suspect);

// The instruction that shows the failure, if one does.
std::optional<uint32_t> OffendingAddress(const Program& program, const SuspectBuild& suspect);

// "exit status 1", or "exit status 0, printing "42"".
std::string DescribeRun(const Execution& run);

// The last instructions before the suspect fails, with the registers that they change.
Result<Words> TraceFailure(const Program& program, const SuspectBuild& suspect);

}  // namespace ctxfuzz::programs
