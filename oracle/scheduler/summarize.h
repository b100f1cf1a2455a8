// The abstract scheduler's possible states, in words.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "oracle/scheduler/state/state.h"
#include "oracle/task_summary.h"

namespace ctxfuzz {

// Each task that exists in one of `states`, or is among `also`. `priority` gives the kernel's own
// number for an urgency.
std::vector<TaskSummary> SummarizeTasks(std::span<const State> states, const Calls& calls,
                                        TaskSet also, const std::function<int(Urgency)>& priority,
                                        int cores = 1);

// What the object of `call` holds, as in "semaphore 1 has the count 2". Not for a mutex.
std::string SummarizeObject(std::span<const State> states, const Call& call);

}  // namespace ctxfuzz
