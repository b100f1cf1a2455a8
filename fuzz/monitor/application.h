// Runs a C program on the preemptive reference kernel, with monitors watching.
#pragma once

#include "fuzz/monitor/setup.h"
#include "reports/report.h"
#include "toolchain/config.h"

namespace ctxfuzz::monitor {

// `main` is task 0, at priority 1, and the tick comes every 5,000 instructions. The run ends when
// `main` returns, or after 50 million instructions. `target` must be a Cortex-M. A build that
// fails is skipped in the ledger.
Result<Report> CheckApplication(const Setup& setup, const Path& source, const Target& target,
                                const Config& config);

}  // namespace ctxfuzz::monitor
