// Which tasks may have the cores, once a kernel for several is at rest. The order among equals is
// open, and no task need move to another core to make room.
#pragma once

#include <optional>
#include <span>

#include "oracle/scheduler/state/policy.h"
#include "oracle/scheduler/state/state.h"

namespace ctxfuzz {

struct Misplacement {
  // From the most basic.
  enum class Rule : uint8_t { kNotReady, kAffinity, kPreempted, kOnePriority, kOutranked };

  Rule rule;
  Core core{};
  TaskId running = kNoTask;  // On that core.
  TaskId rival = kNoTask;    // That should run in its place.
};

// `running` has a task for each core, or kNoTask. Where a priority is in doubt, `suspicious` takes
// the worst case, and otherwise the best is taken.
std::optional<Misplacement> FindMisplacement(const State& state, std::span<const TaskId> running,
                                             const Policy& policy, bool suspicious = false);

}  // namespace ctxfuzz
