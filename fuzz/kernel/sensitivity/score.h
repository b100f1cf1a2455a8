// What became of the mutants, for a terminal and as JSON.
#pragma once

#include <string>
#include <vector>

#include "fuzz/kernel/sensitivity/trials.h"

namespace ctxfuzz {

struct JudgedMutant {
  Mutant mutant;
  MutantOutcome outcome;
  std::string change;
  bool listed = false;  // By the user, as one that changes nothing.
};

// `possible` is the number of mutants that those were drawn from.
ReportSection DescribeScore(const KernelBuild& build, const std::vector<JudgedMutant>& mutants,
                            size_t possible);

}  // namespace ctxfuzz
