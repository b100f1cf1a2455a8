// Builds a kernel with each configuration, checks it, and scores it on the scenarios.
#pragma once

#include <vector>

#include "bench/compilers/results.h"
#include "bench/compilers/scenarios.h"
#include "fuzz/sequences/session.h"

namespace ctxfuzz::bench {

struct Measurement {
  Results results;
  std::vector<SubjectBuild> sound;  // The builds of `subject` that passed.
};

// A build that fails adds a finding to `report`, saved below `options.out`.
Result<Measurement> Measure(const Subject& subject, const std::vector<Placement>& placements,
                            const std::vector<const Scenario*>& scenarios,
                            const SessionOptions& options, Report& report, Progress& progress);

}  // namespace ctxfuzz::bench
