// Tests the tester: would the loss of an instruction from the switch be noticed?
#pragma once

#include "fuzz/kernel/search/session.h"

namespace ctxfuzz {

// On the first build of each target, replaces each instruction of the switch routine by a NOP in
// turn, and searches `options.search.runs` sequences (20,000 by default). Notes those whose loss
// nothing noticed. If the routine fails as it is, that is the finding.
Status MeasureSensitivity(const KernelUnderTest& kernel, const std::vector<KernelBuild>& builds,
                          const SessionOptions& options, Report& report, Progress& progress);

}  // namespace ctxfuzz
