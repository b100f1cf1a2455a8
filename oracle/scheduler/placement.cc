#include "oracle/scheduler/placement.h"

namespace ctxfuzz {

std::optional<Misplacement> FindMisplacement(const State& state, std::span<const TaskId> running,
                                             const Policy& policy, bool suspicious) {
  using enum Misplacement::Rule;
  const auto outranks = [&](TaskId a, TaskId b) {
    return suspicious ? state[a].urgency.high > state[b].urgency.low
                      : state[a].urgency.low > state[b].urgency.high;
  };
  const auto outranking = [&](TaskId id) {
    for (TaskSet rest = state.ready & ~Bit(id); rest != 0; rest &= rest - 1) {
      if (outranks(First(rest), id)) return First(rest);
    }
    return kNoTask;
  };
  TaskSet waiting = state.ready;
  std::optional<Misplacement> found;
  for (size_t i = 0; i < running.size(); ++i) {
    const auto core = static_cast<Core>(i);
    const TaskId id = running[i];
    if (id == kNoTask) continue;
    if (state[id].status != TaskStatus::kReady || state[id].phase != Phase::kDone)
      return {{kNotReady, core, id}};
    if (!state.MayUse(id, core)) found = {kAffinity, core, id};
    waiting &= ~Bit(id);
  }
  if (found) return found;
  for (TaskSet rest = state.ready; rest != 0; rest &= rest - 1) {
    if (!state[First(rest)].unpreemptible) continue;
    if (policy.unpreemptible_runs_alone && waiting != state.ready) return std::nullopt;
    if ((waiting & Bit(First(rest))) != 0) return {{.rule = kPreempted, .rival = First(rest)}};
  }
  for (size_t i = 0; i < running.size(); ++i) {
    const auto core = static_cast<Core>(i);
    const TaskId id = running[i];
    if (id != kNoTask && state[id].unpreemptible) continue;
    if (policy.one_priority && id != kNoTask && outranking(id) != kNoTask)
      return {{kOnePriority, core, id, outranking(id)}};
    for (TaskSet rest = waiting; rest != 0; rest &= rest - 1) {
      const TaskId rival = First(rest);
      if (!state.MayUse(rival, core) || (id != kNoTask && !outranks(rival, id))) continue;
      const auto may_be_held_back = [&](TaskId other) {
        return other != rival &&
               (suspicious ? state[other].urgency.low > state[rival].urgency.high
                           : state[other].urgency.high > state[rival].urgency.low) &&
               state[other].status == TaskStatus::kReady;
      };
      if (!policy.one_priority || std::ranges::none_of(state.queued(), may_be_held_back))
        found = {kOutranked, core, id, rival};
    }
  }
  return found;
}

}  // namespace ctxfuzz
