// Nearly every Csmith program gives one answer in every build, and needs nothing more. So it is
// first built without what takes half of the compilers' time: debug information, the checksum's
// code, and the helper functions that it does not call. If those builds fail or differ, the whole
// program is built and judged.
#pragma once

#include <string>
#include <string_view>

#include "fuzz/compiler/run/trial.h"

namespace ctxfuzz::programs {

// `program`, made cheap to build with kQuickBuildExtras. Csmith's headers are in `headers`.
Result<Program> ForQuickBuild(const Program& program, const Path& headers);

constexpr BuildExtras kQuickBuildExtras = {.csmith_checksum = true};

// Csmith's safe_math.h without the functions that `source` does not name.
std::string UsedSafeMath(std::string_view safe_math, std::string_view source);

// The names of the volatile scalars at file scope. Csmith writes one declaration a line.
Words DeclaredVolatiles(std::string_view source);

}  // namespace ctxfuzz::programs
