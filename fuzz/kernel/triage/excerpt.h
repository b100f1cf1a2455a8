// Picks the part of a long trace that matters.
#pragma once

#include <string_view>

#include "base/text.h"

namespace ctxfuzz {

// `trace` is as Trace::Format gives it. Keeps its end, what surrounds the last interrupts that
// landed inside a call, and the last pass through `cause`, as in "toy.c:92". A line stands for each
// gap.
Words ExcerptOfTrace(const Words& trace, std::string_view cause);

}  // namespace ctxfuzz
