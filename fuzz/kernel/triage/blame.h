// Says what the evidence supports: every build fails, so the source is at fault; or some do, and
// then which flag makes the difference. That alone never convicts a compiler, since most such
// faults are in the source too.
#pragma once

#include <vector>

#include "fuzz/kernel/triage/triage.h"

namespace ctxfuzz {

struct Blame {
  struct Failing {
    const KernelBuild* build;
    Sequence sequence;  // With interrupts where this build needs them.
  };

  std::vector<Failing> failing;
  std::string scope;  // "all 8 builds"
  Words lines;        // Empty when every build fails.
  std::string caveat;
};

// Tries `failing_run`, found on `origin`, on each of `builds` that has its target.
Result<Blame> AssignBlame(const KernelUnderTest& kernel, const std::vector<KernelBuild>& builds,
                          const KernelBuild& origin, const FailingRun& failing_run,
                          bool straight_line, int jobs);

// One try of that on one build.
Result<std::optional<FailingRun>> Reproduce(const KernelUnderTest& kernel, const KernelBuild& build,
                                            const Sequence& sequence, bool straight_line,
                                            RunCounts& counts);

}  // namespace ctxfuzz
