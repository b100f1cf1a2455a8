// From a failing sequence to a finding that a person can read.
#pragma once

#include "fuzz/kernel/triage/triage.h"
#include "reports/store.h"

namespace ctxfuzz {

struct Description {
  Finding finding;     // But for its scope and its compilers.
  FindingFiles files;  // timeline.json, sequence.txt, and the C of a straight-line sequence.
};

// Runs the sequence once more, instruction by instruction, and diagnoses it. `with_trace` adds the
// instructions that matter.
Result<Description> DescribeFailure(const KernelUnderTest& kernel, const KernelBuild& build,
                                    const FailingRun& failing_run, bool straight_line,
                                    bool with_trace);

inline constexpr size_t kStepsShown = 16;

// The last `most` of them, as in "7  task 2  yield  ->  task 5".
Words DescribeSteps(const std::vector<TimelineEvent>& timeline, size_t most = kStepsShown);

}  // namespace ctxfuzz
