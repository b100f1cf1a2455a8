#pragma once

#include <functional>

#include "fuzz/compiler/generators/frames/render.h"

namespace ctxfuzz::programs::frames {

// A smaller suite that still `fails`, in which no single step of simplification does. `suite` has
// one test, and fails.
Suite Shrink(Suite suite, const std::function<bool(const Suite&)>& fails);

// With only the functions for which `keep` is true, and their tests.
Suite Select(const Suite& suite, const std::function<bool(size_t)>& keep);

}  // namespace ctxfuzz::programs::frames
