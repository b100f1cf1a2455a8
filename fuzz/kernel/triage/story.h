// The story of a schedule finding: where each task should stand at the step that goes wrong, and
// the kernel's own names for the calls that led there.
#pragma once

#include <vector>

#include "fuzz/kernel/run/access_trace.h"
#include "fuzz/kernel/run/runner.h"
#include "reports/finding.h"

namespace ctxfuzz {

// Makes "take semaphore 0, timeout 2" into "take semaphore 0, timeout 2 (xSemaphoreTake)".
void NameApiCalls(const Target& target, const Image& image,
                  std::span<const TracedInstruction> trace, std::vector<TimelineEvent>& timeline);

// `runner` has just made `timeline`, and has ended in the schedule failure `failure`.
void AddStory(const Runner& runner, const std::vector<TimelineEvent>& timeline,
              const Failure& failure, Finding& finding);

}  // namespace ctxfuzz
