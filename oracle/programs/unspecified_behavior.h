// Screens for a program whose behaviour is defined, but whose result depends on a choice that C or
// a flag leaves to the compiler or the library.
#pragma once

#include <string>
#include <vector>

#include "oracle/programs/screen.h"

namespace ctxfuzz::programs {

std::vector<Screen> UnspecifiedBehaviorScreens();

// The choice that may explain why two families differ even at -O0. Empty if none is seen.
std::string FindChoiceLeftToCompiler(const SourceFacts& facts,
                                     const std::vector<SourceFile>& sources);

}  // namespace ctxfuzz::programs
