// Leaves nothing to luck: one interrupt at each instruction of each operation, in turn.
#pragma once

#include "fuzz/kernel/search/session.h"

namespace ctxfuzz {

// Sweeps the smoke sequences and then `options.search.runs` random ones (24 by default), until it
// finds something or the time is up. Notes for each build how many of the instructions that ran
// with an interrupt possible were interrupted.
Status Sweep(const KernelUnderTest& kernel, const std::vector<KernelBuild>& builds,
             const SessionOptions& options, Report& report, Progress& progress);

}  // namespace ctxfuzz
