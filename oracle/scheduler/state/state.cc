#include "oracle/scheduler/state/state.h"

namespace ctxfuzz {

int LevelOf(const State& state, ObjectKind kind, int index) {
  switch (kind) {
    case ObjectKind::kSemaphore:
      return state.counts[index];
    case ObjectKind::kMutex:
      return state.mutexes[index].owner == kNoTask ? 0 : 1 + state.mutexes[index].nesting;
    case ObjectKind::kQueue:
      return state.queues[index].size;
    case ObjectKind::kFlags:
      return state.flags[index];
    case ObjectKind::kTimer:
      return state.timers[index].ticks_left;
    case ObjectKind::kBlockPool:
      return state.pools.blocks_used;
    case ObjectKind::kBytePool:
      return state.pools.whole_used ? kBlocks : state.pools.parts_used;
    case ObjectKind::kStream:
      return state.streams[index].bytes;
    default:
      return 0;
  }
}

std::optional<uint32_t> TicksToNextDeadline(const State& state) {
  uint8_t ticks = kForever;
  for (TaskSet rest = state.waiting; rest != 0; rest &= rest - 1)
    ticks = std::min(ticks, state[First(rest)].ticks_left);
  for (const AbstractTimer& timer : state.timers) {
    if (timer.ticks_left != 0) ticks = std::min(ticks, timer.ticks_left);
  }
  return ticks == kForever ? std::nullopt : std::optional<uint32_t>(ticks);
}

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
