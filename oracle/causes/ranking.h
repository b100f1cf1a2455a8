// Ranks source lines by how well they tell failing runs from passing ones: spectrum-based fault
// localisation, over predicates that hold in the run that is to be explained.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace ctxfuzz {

// In how many of some runs a predicate holds.
struct Tally {
  int holds = 0;
  int runs = 0;
};

struct RankedPredicate {
  enum class Kind : uint8_t {
    kLineRuns,
    kBranchGoes,    // One way, of an instruction that went several.
    kStoreChanges,  // A store raises a value, lowers it, or leaves it as it was.
  };

  Kind kind = Kind::kLineRuns;
  std::string function;
  Tally failing;    // Neighbours of the sequence that fail as it does.
  Tally near;       // Its neighbours that pass.
  Tally unrelated;  // Random sequences that pass.
  // It is part of the call or handler that went wrong, or last wrote what that one read.
  bool recent = false;
  int callers = 1;  // Of its function. What many rely on is seldom wrong.
  // Its function touches none of the kernel's data, and is a leaf or a binding's wrapper.
  bool inert = false;
  bool blamed = false;      // The check that fired points at this line.
  bool in_switch = false;   // It is assembly, and what broke is a register, a stack or a jump.
  bool in_binding = false;  // Of those that ctxfuzz brings, which are seldom at fault.
};

// In nats, roughly: how unlikely it is to hold by chance in all of the failing runs.
double Suspicion(const RankedPredicate& predicate);

// The places of the best predicate of each function, best first. Give them in the order in which
// they came to hold: among equals the earliest wins, since an effect follows its cause.
std::vector<size_t> RankFunctions(std::span<const RankedPredicate> predicates);

// "high: ..." for the first of `ranking`, with the counts that it rests on.
std::string ConfidenceOf(std::span<const RankedPredicate> predicates,
                         std::span<const size_t> ranking);

}  // namespace ctxfuzz
