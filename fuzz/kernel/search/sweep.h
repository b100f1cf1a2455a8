// Leaves nothing to luck: one interrupt at each instruction of each step, in turn.
#pragma once

#include "fuzz/kernel/search/session.h"

namespace ctxfuzz {

// A sequence that the user wrote.
struct UserSequence {
  std::string file;
  Sequence sequence;
  std::vector<int> lines;  // Of each step.
};

Result<UserSequence> ReadUserSequence(const Path& file);

// Sweeps `scenario`, or without one the smoke sequences and then `options.search.runs` random ones
// (24 by default), until it finds something or the time is up. Notes for each build how many of the
// instructions that ran with an interrupt possible were interrupted.
Status Sweep(const KernelUnderTest& kernel, const std::vector<KernelBuild>& builds,
             const std::optional<UserSequence>& scenario, const SessionOptions& options,
             Report& report, Progress& progress);

}  // namespace ctxfuzz
