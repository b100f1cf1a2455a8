// Findings of `switch` and `kernel` on disk, and their replay.
#pragma once

#include <functional>

#include "fuzz/kernel/triage/triage.h"
#include "reports/report.h"
#include "reports/store.h"

namespace ctxfuzz {

// Describes `failing_run`, assigns blame over `builds`, and saves it below `out`.
Result<Finding> ReportFailure(const KernelUnderTest& kernel, const std::vector<KernelBuild>& builds,
                              const KernelBuild& origin, const FailingRun& failing_run,
                              bool straight_line, const Path& out, int jobs);

// Builds the sources again, so that a fix counts. If interrupts are part of it and it does not
// fail, they are also tried at other instructions: a change that only shifts code is no fix.
Result<Report> ReplaySequence(const StoredFinding& stored, const ReplayOptions& options);

struct Replayed {
  const KernelUnderTest& kernel;
  const KernelBuild& build;
  const FailingRun& run;
  bool straight_line;
};

// The same, but it ends with the first build that fails, and hands that to `use` if there is one.
Result<Report> ReplaySequenceFor(const StoredFinding& stored, const ReplayOptions& options,
                                 const std::function<Status(const Replayed&)>& use);

}  // namespace ctxfuzz
