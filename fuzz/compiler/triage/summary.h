// What was and was not checked in one program's builds.
#pragma once

#include <vector>

#include "fuzz/compiler/triage/cross_check.h"

namespace ctxfuzz::programs {

// The work, the skipped builds, the gaps and the doubt. An error if no compiler accepted the
// program.
Result<Report> Summarise(const Program& program, const std::vector<Trial>& trials,
                         const Judgement& judgement);

}  // namespace ctxfuzz::programs
