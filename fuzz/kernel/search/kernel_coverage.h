// How much of a user's kernel ran, out of all that its configuration compiles, and what would reach
// the functions that did not.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "fuzz/kernel/build/whole_kernel.h"
#include "fuzz/kernel/search/line_coverage.h"

namespace ctxfuzz {

struct FunctionCoverage {
  std::string name;
  int line = 0;
  std::map<int, bool> lines;  // Whether each ran.
  bool linked = false;        // Into some build that was run.
  // The rest is only for one that never ran.
  Words operations;    // Those that lead to it.
  Words settings;      // If none does: the conditions under which the binding would call it.
  std::string reason;  // One clause that sums these up.
};

// Each file's functions are in the order of their lines.
struct KernelCoverage {
  std::string compiler;  // Whose lines are counted for a function that no build has.
  std::map<Path, std::vector<FunctionCoverage>> files;
};

// `ledger` says which operations were checked.
Result<KernelCoverage> MeasureKernelCoverage(const WholeKernel& whole, const LineCoverage& ran,
                                             const Ledger& ledger);

// docs/reference/sensitivity.md has the fields.
Json KernelCoverageToJson(const KernelCoverage& coverage);
Words FormatKernelCoverage(const KernelCoverage& coverage);

// "3 of 4 (75%)", rounded down.
std::string FormatShare(size_t part, size_t whole);

}  // namespace ctxfuzz
