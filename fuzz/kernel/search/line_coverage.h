// Which lines and functions of the code under test ran, in any build.
#pragma once

#include <map>
#include <vector>

#include "fuzz/kernel/search/search.h"

namespace ctxfuzz {

struct FileCoverage {
  // Each line that has instructions in some build, even in a function that the linker dropped.
  std::map<int, bool> lines;
  std::set<int> linked;     // Those of `lines` that are in some image.
  std::set<int> functions;  // The line that each starts on.
};
using LineCoverage = std::map<Path, FileCoverage>;

// Leaves out the harness and the C library.
Result<LineCoverage> MeasureLineCoverage(const std::vector<KernelBuild>& builds,
                                         const std::vector<BuildStats>& per_build);

// Leaves out the built-in bindings too. A function ran if one of its lines did, inlined or not.
CodeCoverage TotalOf(const LineCoverage& coverage);

// {"format": 1, "files": [{"path": "sched.c", "lines": {"12": true, "13": false}}]}
Json CoverageToJson(const LineCoverage& coverage);

}  // namespace ctxfuzz
