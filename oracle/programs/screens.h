// Applies every screen to a build that lost the vote.
#pragma once

#include <optional>
#include <string>

#include "oracle/programs/screen.h"

namespace ctxfuzz::programs {

struct ScreenReport {
  std::optional<std::string> fault;  // Why the program is at fault, and not the compiler.
  std::string_view screen;           // The name of the one that says so.
  Words evidence;                    // The checks that the program passed.
  Words caveats;                     // Those that could not run, or left a doubt.
};

// Only a screen that ran can excuse a compiler, so one that gives up never hides a failure.
Result<ScreenReport> ApplyScreens(ScreenInput input, int jobs);

}  // namespace ctxfuzz::programs
