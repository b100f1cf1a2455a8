// Whether the macros that a user sets reach the kernel's code. A run under a setting that does
// nothing would say `clean` of code that it never saw.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "oracle/ledger.h"
#include "toolchain/build.h"

namespace ctxfuzz {

// Compiles a unit as the kernel's first build does, with more flags.
using CompileUnit = std::function<Result<Artifact>(const Unit&, const Words&)>;

// Fails if none of `units`, with its headers, uses one of their macros. That is most likely a typo.
Status CheckMacrosAreUsed(const std::vector<Unit>& units, const CompileUnit& compile);

// Returns why `kernel` cannot have these values, or nothing. A setting that changes no code, and a
// default that steps in, are gaps.
Result<std::string> CheckMacrosTakeEffect(const std::vector<Unit>& kernel,
                                          const CompileUnit& compile, Ledger& ledger);

// The ledger's entry for the whole combination.
Item CombinationItem(const MacroSettings& settings);

}  // namespace ctxfuzz
