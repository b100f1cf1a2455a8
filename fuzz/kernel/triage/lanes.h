// The steps of a run on several cores, with a lane for each.
#pragma once

#include <vector>

#include "base/text.h"
#include "fuzz/kernel/run/timeline.h"

namespace ctxfuzz {

// A heading, and the last `most` lines.
Words DescribeLanes(const std::vector<TimelineEvent>& timeline, int cores, size_t most);

}  // namespace ctxfuzz
