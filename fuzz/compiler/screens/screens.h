// Builds that differ usually mean a program with undefined behaviour, and seldom a compiler's bug.
// These screens look for the former, on the ARM build itself, before the latter is claimed.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "fuzz/compiler/screens/suspect_build.h"

namespace ctxfuzz::programs {

// Returns why the program is at fault, if it is. Otherwise adds to the evidence and the caveats.
Result<std::optional<std::string>> ScreenProgram(const Program& program, SuspectBuild& suspect,
                                                 int jobs);

// `plain` with warnings on, and trapping on all the undefined behaviour that its compiler can see.
Result<Trial> TrySanitized(const Program& program, const Config& plain);

// The options, such as "uninitialized", that the warnings in `diagnostics` are tagged with.
std::set<std::string> WarningNames(std::string_view diagnostics);

}  // namespace ctxfuzz::programs
