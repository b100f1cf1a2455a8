// Reduction by C-Vise, with a test that runs in this process.
#pragma once

#include <functional>
#include <vector>

#include "fuzz/compiler/run/program.h"

namespace ctxfuzz::programs {

// Called from several threads at once.
using InterestingTest = std::function<bool(const std::vector<SourceFile>&)>;

// The smallest `interesting` files found when C-Vise ends, the time is up or Ctrl-C is pressed.
Result<std::vector<SourceFile>> RunCvise(std::vector<SourceFile> files,
                                         const InterestingTest& interesting, Seconds time_limit,
                                         int jobs);

}  // namespace ctxfuzz::programs
