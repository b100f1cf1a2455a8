// Programs from Csmith. They print a checksum and do not know the right one, so builds vote.
#pragma once

#include <cstdint>

#include "fuzz/compiler/generators/fuzz_options.h"
#include "fuzz/compiler/run/program.h"

namespace ctxfuzz::programs {

// An error that names the cure, unless Csmith and its headers are installed.
Status FindCsmith();

// The seed chooses Csmith's options as well as its own seed. Nothing if Csmith gives up.
Result<std::optional<Program>> GenerateCsmithProgram(const Target& target, uint64_t seed);

Result<Report> FuzzWithCsmith(const FuzzOptions& options, ProgramCounts& counts,
                              Progress& progress);

}  // namespace ctxfuzz::programs
