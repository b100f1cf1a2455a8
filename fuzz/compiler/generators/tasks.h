// Csmith's programs as tasks of the reference kernel. Each must print the checksum that the same
// build of it prints alone, whether it yields as it goes or runs under a storm of ticks.
#pragma once

#include "fuzz/compiler/generators/fuzz_options.h"
#include "reports/store.h"

namespace ctxfuzz::programs {

// On `options.port`, or else on the built-in cooperative and preemptive ports by turns.
Result<Report> FuzzWithTasks(const FuzzOptions& options, ProgramCounts& counts, Progress& progress);

Result<Report> ReplayTask(const StoredFinding& stored, const ReplayOptions& options);

}  // namespace ctxfuzz::programs
