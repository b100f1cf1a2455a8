// `kernel --sensitivity`: breaks a user's kernel in many small ways, and says which a run notices.
#pragma once

#include <cstdint>
#include <regex>
#include <set>
#include <string>
#include <vector>

#include "fuzz/kernel/search/session.h"

namespace ctxfuzz {

inline constexpr size_t kDefaultMutants = 200;
inline constexpr Seconds kDefaultSensitivityTime{120};

struct SensitivityOptions {
  size_t mutants = kDefaultMutants;
  uint64_t sample_seed = 0;
  std::regex only{""};               // What a mutant's id must contain.
  std::set<std::string> equivalent;  // The ids of those that change nothing.
};

// Fuzzes `builds` as they are, for a quarter of the time. If that finds nothing, tries mutants of
// the first.
Status MeasureKernelSensitivity(const KernelUnderTest& kernel,
                                const std::vector<KernelBuild>& builds,
                                const SessionOptions& options,
                                const SensitivityOptions& sensitivity, Report& report,
                                Progress& progress);

}  // namespace ctxfuzz
