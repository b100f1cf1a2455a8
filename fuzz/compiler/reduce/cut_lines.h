// A first, coarse reduction that deletes runs of lines. It never tries a candidate whose braces do
// not match, so it gets through a large program several times faster than C-Vise.
#pragma once

#include <functional>
#include <vector>

#include "fuzz/compiler/reduce/cvise.h"

namespace ctxfuzz::programs {

std::vector<SourceFile> CutLines(std::vector<SourceFile> files, const InterestingTest& interesting,
                                 const std::function<bool()>& expired, int jobs);

}  // namespace ctxfuzz::programs
