// Runs the planted faults, to show that the harness catches what it claims to.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fuzz/kernel/build/faults.h"
#include "fuzz/kernel/search/parts.h"
#include "fuzz/kernel/selftest/causes.h"
#include "reports/progress.h"
#include "reports/report.h"

namespace ctxfuzz {

struct FaultTrial {
  enum class Outcome : uint8_t { kCaught, kMissed, kWrongKind, kSkipped };

  Fault fault;
  Outcome outcome = Outcome::kCaught;  // The worst over the seeds.
  std::string detail;                  // What was reported, or why it was skipped.
  std::vector<double> cpu_seconds;     // To catch it with each seed, sorted.
  FaultCauses causes;
};

struct CatalogueOptions {
  uint64_t first_seed = 1;
  uint64_t seeds = 1;
  std::optional<Seconds> time;  // For each fault and seed, from an empty corpus, on one core.
  std::optional<uint64_t> runs;
  int jobs = 1;         // For building.
  bool causes = false;  // Also shrink each failure, and rank its causes.
  SearchParts parts;
};

Result<std::vector<FaultTrial>> TryFaults(const std::vector<Fault>& faults,
                                          const CatalogueOptions& options, Stats& stats,
                                          Progress& progress);

}  // namespace ctxfuzz
