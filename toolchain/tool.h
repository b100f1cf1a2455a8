// Running a compiler or a linker within limits, and reading what it says.
#pragma once

#include <string>
#include <string_view>

#include "base/process.h"
#include "toolchain/build.h"

namespace ctxfuzz {

// Runs `arguments` with "-o OUTPUT" added, where OUTPUT is in `scratch`, as are its own temporary
// files.
Result<Artifact> RunTool(Words arguments, const Path& directory, const TempDir& scratch,
                         Seconds time_limit);

BuildStatus Classify(const ProcessResult& result);

// The line of `diagnostics` that best says why the input was rejected.
std::string FirstError(std::string_view diagnostics);

// The line that announces a crash. Empty when there is none.
std::string CrashLine(std::string_view diagnostics);

// The prerequisites of the rule in a Makefile fragment, as -MD writes it.
Words ParseDepfile(std::string_view text);

}  // namespace ctxfuzz
