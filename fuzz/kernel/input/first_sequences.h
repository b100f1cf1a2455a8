// The sequences that every search begins with.
#pragma once

#include <vector>

#include "fuzz/kernel/input/sequence.h"

namespace ctxfuzz {

// A few plain ones, so that a plain fault is reported in the plainest terms.
std::vector<Sequence> SmokeSequences(bool preemptive);

// These switch a task out at each instruction of each workload, so that no state of an interrupted
// task is left to luck. For a preemptive kernel.
std::vector<Sequence> WorkloadSweeps();

}  // namespace ctxfuzz
