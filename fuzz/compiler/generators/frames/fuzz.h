#pragma once

#include "fuzz/compiler/generators/fuzz_options.h"

namespace ctxfuzz::programs::frames {

// Each program is a file of functions, built by one configuration. It knows its own answers, so no
// other build is needed until it fails. Each finding comes reduced, investigated and saved.
Result<Report> Fuzz(const FuzzOptions& options, ProgramCounts& counts, Progress& progress);

}  // namespace ctxfuzz::programs::frames
