// What the oracles could not see in one program's runs.
#pragma once

#include <vector>

#include "fuzz/programs/trial.h"
#include "oracle/ledger.h"

namespace ctxfuzz::programs {

// Adds a gap for each oracle that was off, or that stopped early.
void RecordLimits(const Program& program, const std::vector<Trial>& trials, Ledger& ledger);

}  // namespace ctxfuzz::programs
