// Screens for a program that breaks a rule of C, or a promise that it made to its compiler.
#pragma once

#include <vector>

#include "oracle/programs/screen.h"

namespace ctxfuzz::programs {

std::vector<Screen> UndefinedBehaviorScreens();

}  // namespace ctxfuzz::programs
