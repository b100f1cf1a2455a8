// From a failed test in a large file to a small program, and to the group of its duplicates.
#pragma once

#include <optional>
#include <string>

#include "fuzz/compiler/generators/frames/pattern.h"

namespace ctxfuzz::programs::frames {

struct Reduced {
  Batch batch;  // Small, and with as few flags as will do.
  Program program;
  Trial trial;
  Failure failure;
  Pattern pattern;
  std::string signature;  // The same for most occurrences of one bug.
};

// Nothing if the test does not fail when main runs it alone. With `keep_flags`, only the program
// is made smaller.
Result<std::optional<Reduced>> Reduce(const FailedTest& failed_test, bool keep_flags);

}  // namespace ctxfuzz::programs::frames
