#pragma once

#include <vector>

#include "base/random.h"
#include "fuzz/compiler/generators/frames/function.h"

namespace ctxfuzz::programs::frames {

// Functions for one file. They share a few signatures, and so their callers and callees.
std::vector<Function> GenerateFunctions(const Dialect& dialect, size_t count, Random& random);

}  // namespace ctxfuzz::programs::frames
