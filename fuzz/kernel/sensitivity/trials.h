// Runs mutants until each is noticed or its budget is spent. A mutant may crash the emulator, so
// each runs in a child process.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "fuzz/kernel/search/search.h"
#include "fuzz/kernel/sensitivity/reach.h"

namespace ctxfuzz {

struct MutantOutcome {
  bool ran = false;  // In the search on the unbroken kernel.
  uint64_t sequences = 0;
  std::string noticed_by;  // The rule that it broke. Empty if none.
  // A sequence that was made for it, and that the unbroken kernel fails too.
  std::optional<Sequence> unbroken_fails;

  bool noticed() const { return !noticed_by.empty(); }
  // One that never ran needs no trial: the sequences cannot tell it from the unbroken kernel.
  bool judged() const { return !ran || noticed() || sequences != 0; }
};

// `executed` is what the search on the unbroken `build` ran. Of `options`, `time` is for all
// mutants together, and `runs` for the new sequences of each. No other thread may be running.
Result<std::vector<MutantOutcome>> TryMutants(const KernelUnderTest& kernel,
                                              const KernelBuild& build,
                                              const std::vector<Mutant>& mutants,
                                              const std::set<uint32_t>& executed,
                                              const SearchOptions& options, Progress& progress);

}  // namespace ctxfuzz
