// `replay --gdb`: runs a finding of `switch` or `kernel` again, and lets GDB look at the run.
#pragma once

#include <cstdint>

#include "reports/report.h"
#include "reports/store.h"

namespace ctxfuzz {

struct DebugOptions {
  bool pipe = false;  // GDB is on standard input and output.
  uint16_t port = 0;  // Otherwise it connects here. 0 for any that is free.
};

// Serves the first build that fails, until GDB leaves. The report is a replay's. If the finding is
// gone, nothing is served.
Result<Report> DebugSequence(const StoredFinding& stored, const ReplayOptions& options,
                             const DebugOptions& debug);

}  // namespace ctxfuzz
