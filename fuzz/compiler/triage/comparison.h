// What a page needs to explain a suspect build: its program, and its code beside a right build's.
#pragma once

#include "fuzz/compiler/screens/suspect_build.h"
#include "reports/store.h"

namespace ctxfuzz::programs {

// Adds comparison.json to `files`. A reduced program is built a few more times, to find the right
// build whose code is most like the wrong one's. `finding` may name the failing pass.
Status AddComparison(const Program& program, const SuspectBuild& suspect, const Finding& finding,
                     bool reduced, FindingFiles& files);

}  // namespace ctxfuzz::programs
