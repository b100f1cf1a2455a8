// Nearly every Csmith program gives one answer in every build, and needs nothing more. So the first
// look at one leaves out what takes half of the compilers' time: debug information, the checksum's
// code, and the helper functions that it does not call. A program that this does not clear is built
// again as it is.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "emu/debug/volatiles.h"
#include "fuzz/programs/trial.h"

namespace ctxfuzz::programs {

// `program`, made cheap to build. Csmith's headers are in `headers`.
Result<Program> Lighten(const Program& program, const Path& headers);

// Builds it, and runs it once.
Result<Trial> Glance(const Program& lightened, const Config& config);

// Csmith's safe_math.h without the functions that `source` does not name.
std::string UsedSafeMath(std::string_view safe_math, std::string_view source);

// What FindVolatileScalars would find, from Csmith's one declaration a line and the symbols.
std::vector<VolatileScalar> DeclaredVolatiles(std::string_view source, const Image& image);

}  // namespace ctxfuzz::programs
