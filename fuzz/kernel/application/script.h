// A course as C, for guest/application/checks.c to run.
#pragma once

#include <string>

#include "fuzz/kernel/application/course.h"

namespace ctxfuzz {

// The macros that checks.c needs. They go before it.
std::string ScriptSettings(const Course& course);

// The table of outcomes, the handlers, and one function for each task. They go after it.
std::string ScriptFunctions(const Course& course);

}  // namespace ctxfuzz
