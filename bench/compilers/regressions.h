// `bench --baseline FILE --fail-over 2%`.
#pragma once

#include <string_view>
#include <vector>

#include "base/files.h"
#include "bench/compilers/results.h"
#include "reports/finding.h"

namespace ctxfuzz::bench {

Result<std::vector<Entry>> ReadBaseline(const Path& file);

// "2%" or "2" gives 0.02.
Result<double> ParsePercentage(std::string_view text);

// A finding for each build in which an exact figure is more than `tolerance` above its baseline's,
// or is gone. An error if no build has a baseline, since that would pass for ever.
Result<std::vector<Finding>> FindRegressions(const Results& results, double tolerance);

}  // namespace ctxfuzz::bench
