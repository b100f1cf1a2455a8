// Which combinations of a kernel's macros a campaign tries, and which it has left out.
//
// The combinations come in passes, and each pass has every pair of values of two macros: most
// faults that depend on a configuration need no more than two of its settings. If there are few
// combinations, a pass has them all. Otherwise each pass is another sample.
#pragma once

#include <cstdint>
#include <vector>

#include "oracle/ledger.h"

namespace ctxfuzz {

// For each macro, the settings to try: {{"A=0", "A=1"}, {"B=1", "B=undefined"}}.
using MacroChoices = std::vector<Words>;

// Up to this many, all are tried.
inline constexpr uint64_t kFewCombinations = 32;

// Each combination has one setting of each macro. The pairs are covered by those at the front.
std::vector<Words> CombinationsOfPass(const MacroChoices& macros, uint64_t seed, uint64_t pass);

// The pass that a night's job belongs to, and its place there.
struct CombinationTurn {
  std::vector<Words> pass;
  size_t index = 0;
};

// A night takes up where `earlier_jobs` have left off, and goes once round that pass before it
// moves on. So a long night covers every pair by itself, and short ones do so together.
CombinationTurn CombinationOfRound(const MacroChoices& macros, uint64_t seed, uint64_t earlier_jobs,
                                   uint64_t round);

// A sentence on the combinations and pairs that one search has not checked, or nothing. Its ledger
// must list a whole pass.
std::string DescribeUntriedCombinations(const Ledger& search);

}  // namespace ctxfuzz
