// Pairs a call with features of the abstract state that it meets. Edges alone saturate early: the
// code that wakes the third waiter of four is the code that wakes the only one.
#pragma once

#include <optional>

#include "fuzz/kernel/run/coverage.h"
#include "oracle/kernel/kernel_oracle.h"

namespace ctxfuzz {

// `caller` is kNoTask for a handler. `ticks_to_wrap` is empty unless the clock was set.
void CoverState(const KernelOracle& oracle, TaskId caller, const Call& call,
                std::optional<int> ticks_to_wrap, Coverage& coverage);

// The same for the task on one of several cores: what the cores run, and what the call acts on.
void CoverCores(const KernelOracle& oracle, Core core, const Call& call, Coverage& coverage);

}  // namespace ctxfuzz
