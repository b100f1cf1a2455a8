// Builds a kernel with each configuration, checks it, and scores it on the scenarios.
#pragma once

#include <vector>

#include "bench/compilers/results.h"
#include "bench/compilers/scenarios.h"
#include "fuzz/kernel/search/session.h"

namespace ctxfuzz::bench {

struct Measurement {
  Results results;
  std::vector<KernelBuild> sound;  // The builds of `kernel` that passed.
};

// A build that fails adds a finding to `report`, saved below `options.out`.
Result<Measurement> Measure(const KernelUnderTest& kernel, const std::vector<TargetConfig>& choices,
                            const std::vector<const Scenario*>& scenarios,
                            const SessionOptions& options, Report& report, Progress& progress);

}  // namespace ctxfuzz::bench
