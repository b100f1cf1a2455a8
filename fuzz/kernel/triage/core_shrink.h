// Makes a failing sequence for several cores small, with the fewest swaps.
#pragma once

#include "fuzz/kernel/triage/triage.h"

namespace ctxfuzz {

FailingRun ShrinkAmongCores(Triage& triage, FailingRun failing);

// For a build whose timing is another: the same sequence, with its swaps and interrupts moved until
// it fails.
std::optional<FailingRun> RetimeAmongCores(Triage& triage, const Sequence& sequence);

// The place of the first step of the round that the step at `place` is in.
size_t RoundOf(const Sequence& sequence, size_t place);

}  // namespace ctxfuzz
