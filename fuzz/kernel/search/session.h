// One run of `switch` or `kernel`: build, search, shrink, blame, save.
#pragma once

#include <optional>
#include <vector>

#include "fuzz/kernel/search/search.h"
#include "reports/report.h"

namespace ctxfuzz {

struct SessionOptions {
  SearchOptions search;
  Path out;
  bool keep_going = false;     // After a finding, mute it and spend the rest of the budget.
  bool straight_line = false;  // Afterwards, compile sequences to direct calls.
  Path coverage;               // Where to write the lines that ran. Empty for nowhere.
};

// Adds to `report`, and returns what each build did. An error if the kernel waits for hardware or
// lacks a handler, which is no finding but a matter of how it was handed to us.
Result<std::vector<BuildStats>> FuzzBuilds(const KernelUnderTest& kernel,
                                           const std::vector<KernelBuild>& builds,
                                           const SessionOptions& options, Report& report,
                                           Progress& progress);

// Shrinks a failing sequence, reports it and adds it to `report`.
Status AddFinding(const KernelUnderTest& kernel, const std::vector<KernelBuild>& builds,
                  const KernelBuild& origin, const Sequence& sequence,
                  const SessionOptions& options, Report& report);

}  // namespace ctxfuzz
