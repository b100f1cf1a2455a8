// Words for what the abstract scheduler found wrong.
#pragma once

#include "oracle/scheduler/placement.h"
#include "oracle/scheduler/scheduler.h"

namespace ctxfuzz {

ScheduleError ExplainBrokenLock(const State& state);
ScheduleError ExplainNotReady(const State& state, const Calls& calls, TaskId ran);
// `id` is kNoTask for a handler.
ScheduleError ExplainWrongResult(const Call& call, TaskId id, CallResult actual,
                                 std::optional<CallResult> expected);
ScheduleError ExplainWrongTask(const State& state, TaskId ran, bool ties_open);
ScheduleError ExplainEqualPreemption(TaskId preempted, TaskId ran);
ScheduleError ExplainMissedCallback(int timer);
ScheduleError ExplainLongSleep(uint32_t ticks, uint32_t deadline);
ScheduleError ExplainIdle(const State& state, const Calls& calls);
ScheduleError ExplainMisplacement(const State& state, const Calls& calls,
                                  const Misplacement& found);

}  // namespace ctxfuzz
