// A result that nobody could read is no result, so a failed write must end in an error message.
#pragma once

#include <functional>

#include "base/result.h"

namespace ctxfuzz {

// Runs `body`, which may print, and fails if standard output did not take all of it. Call it once,
// before any file is opened.
Result<int> WithCheckedOutput(const std::function<Result<int>()>& body);

}  // namespace ctxfuzz
