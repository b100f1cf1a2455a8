#include "fuzz/kernel/sensitivity/reach.h"

#include <algorithm>

#include "base/interrupt.h"
#include "base/random.h"
#include "fuzz/kernel/input/first_sequences.h"
#include "fuzz/kernel/search/corpus.h"

namespace ctxfuzz {

Result<Reach> TraceReach(const KernelBuild& build, const std::vector<Mutant>& mutants,
                         const Path& corpus, std::optional<Seconds> time, uint64_t seed) {
  const Stopwatch stopwatch;
  ASSIGN_OR_RETURN(Corpus kept, ReadCorpus(corpus));
  // Neighbours in a corpus are alike, and only the first few may get their turn.
  Random(seed).Shuffle(kept.entries);
  std::vector<Sequence> candidates = SmokeSequences(true);
  std::ranges::move(WorkloadSweeps(), std::back_inserter(candidates));
  const size_t always_run = candidates.size();
  for (CorpusEntry& entry : kept.entries) candidates.push_back(std::move(entry.sequence));

  std::vector<uint8_t> ran;  // For each halfword, up to the last that is patched.
  for (const Mutant& mutant : mutants) {
    for (const CodePatch& patch : mutant.mutation.patches)
      ran.resize(std::max<size_t>(ran.size(), patch.address / 2 + 1));
  }
  const auto has_run = [&](const Mutant& mutant) {
    return mutant.linked &&
           std::ranges::any_of(mutant.mutation.patches,
                               [&](const CodePatch& patch) { return ran[patch.address / 2] != 0; });
  };
  ASSIGN_OR_RETURN(const std::unique_ptr<Runner> runner,
                   build.Open({.on_instruction = [&](Machine& machine) {
                     if (const uint32_t half = machine.pc() / 2; half < ran.size()) ran[half] = 1;
                   }}));
  std::vector<bool> at_start;
  for (const Mutant& mutant : mutants) at_start.push_back(has_run(mutant));

  Reach reach = {.by_mutant = std::vector<std::vector<uint32_t>>(mutants.size())};
  std::vector<std::vector<uint32_t>> later(mutants.size());
  for (size_t i = 0; i < candidates.size() && !Interrupted(); ++i) {
    if (i >= always_run && time && stopwatch.Elapsed() > *time) break;
    std::ranges::fill(ran, 0);
    // It fails with a muted fault.
    if (runner->Run(candidates[i])) continue;
    for (size_t j = 0; j < mutants.size(); ++j) {
      if (has_run(mutants[j])) {
        reach.by_mutant[j].push_back(reach.sequences.size());
      } else if (at_start[j]) {
        later[j].push_back(reach.sequences.size());
      }
    }
    reach.sequences.push_back(std::move(candidates[i]));
  }
  for (size_t j = 0; j < mutants.size(); ++j)
    std::ranges::copy(later[j], std::back_inserter(reach.by_mutant[j]));
  return reach;
}

}  // namespace ctxfuzz
