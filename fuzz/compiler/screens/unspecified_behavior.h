// Screens for a program whose behaviour is defined, but whose result depends on a choice that C or
// a flag leaves to the compiler or the library.
#pragma once

#include "fuzz/compiler/screens/suspect_build.h"

namespace ctxfuzz::programs {

// Where variables and strings lie.
Result<Outcome> VaryTheLayout(const Program& program, const SuspectBuild& suspect);
// Flags that change what C means, or the ABI.
Result<Outcome> DropDialectFlags(const Program& program, const SuspectBuild& suspect);
// How sin and its kin round.
Result<Outcome> StopFoldingMaths(const Program& program, const SuspectBuild& suspect);
// What strcmp and its kin return, beyond the sign.
Result<Outcome> VaryComparisons(const Program& program, const SuspectBuild& suspect);
// What memcmp finds between a struct's members.
Result<Outcome> RemovePadding(const Program& program, const SuspectBuild& suspect);

// The choice that may explain why two families differ even at -O0. Empty if none is seen.
Result<std::string> FindFamiliesChoice(const Program& program);

}  // namespace ctxfuzz::programs
