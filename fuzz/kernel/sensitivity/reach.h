// Which of the sequences that the unbroken kernel passes can tell each mutant from it.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "fuzz/kernel/sensitivity/mutants.h"

namespace ctxfuzz {

struct Reach {
  std::vector<Sequence> sequences;
  // For each mutant, the places of the sequences that run it. One that runs during start-up then
  // has all the others too.
  std::vector<std::vector<uint32_t>> by_mutant;
};

// Runs the first sequences of every search, and as much of `corpus` as `time` allows.
Result<Reach> TraceReach(const KernelBuild& build, const std::vector<Mutant>& mutants,
                         const Path& corpus, std::optional<Seconds> time, uint64_t seed);

}  // namespace ctxfuzz
