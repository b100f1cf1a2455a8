// The disassembly of a program's own functions.
#pragma once

#include "fuzz/compiler/run/trial.h"

namespace ctxfuzz::programs {

// The function that holds the address `marked` comes first, and that line starts with "=>".
Result<Words> ListCode(const Program& program, const Trial& trial, uint32_t marked = 0);

}  // namespace ctxfuzz::programs
