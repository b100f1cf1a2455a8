// The disassembly of a program's own functions.
#pragma once

#include "fuzz/compiler/run/trial.h"
#include "reports/comparison.h"

namespace ctxfuzz::programs {

// By name, after the one that holds the address `marked` or is named `first`. The marked line
// starts with "=>".
Result<Words> ListCode(const Program& program, const Trial& trial, uint32_t marked,
                       std::string_view first = "");

// The numbers of the lines of `code` that are not in its longest common subsequence with `other`.
// Addresses are left out of the comparison, since they move whenever any code does.
std::vector<size_t> DifferingLines(const Excerpt& code, const Excerpt& other);

}  // namespace ctxfuzz::programs
