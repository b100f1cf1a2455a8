#include "oracle/scheduler/state/state.h"

namespace ctxfuzz {

bool MayRun(const State& state, TaskId id, bool ties_open) {
  const AbstractTask& task = state[id];
  if (task.status != TaskStatus::kReady) return false;
  if (state.locked_by != kNoTask) return state.locked_by == id;
  if (state.forced != kNoTask) return state.forced == id;
  // Without branches, which would be mispredicted: this runs after every operation.
  bool ahead = !ties_open && !task.may_lead;
  bool beaten = false;
  for (const TaskId other : state.queued()) {
    ahead &= other != id;
    const int rival = static_cast<int>(state[other].urgency.low) + (ahead ? 1 : 0);
    beaten |=
        (state[other].status == TaskStatus::kReady) & (rival > static_cast<int>(task.urgency.high));
  }
  return !beaten;
}

}  // namespace ctxfuzz
