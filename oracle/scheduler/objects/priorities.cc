// Priorities, and what a task inherits through the mutexes that it holds.
#include <algorithm>
#include <utility>

#include "oracle/scheduler/objects/rules.h"
#include "oracle/scheduler/state/known_bugs.h"

namespace ctxfuzz {

using enum TaskStatus;

namespace {

// Between the own priority of another ready task and its preemption threshold.
bool IsWithinThreshold(const State& state, TaskId id, UrgencyRange urgency) {
  for (TaskSet rest = state.ready & ~Bit(id); rest != 0; rest &= rest - 1) {
    const AbstractTask& other = state[First(rest)];
    if (other.has_threshold && other.base <= urgency.high && urgency.low <= other.urgency.high)
      return true;
  }
  return false;
}

}  // namespace

void Rules::SetUrgency(TaskId id, UrgencyRange urgency) {
  AbstractTask& task = state[id];
  const bool unchanged = task.urgency == urgency && urgency.low == urgency.high;
  if (unchanged) return;
  const bool was_exact = task.urgency.low == task.urgency.high;
  if (id == running && policy.Waives(KnownBug::kThresholdOvertaken) &&
      urgency.low < task.urgency.high && IsWithinThreshold(state, id, urgency)) {
    state.waived |= Bit(KnownBug::kThresholdOvertaken);
  }
  task.urgency = urgency;
  state.turn_over |= id == running;
  if (policy.priority_change == Policy::PriorityChange::kGoesLast) {
    if (task.status == kReady) Rotate(id);
    return;
  }
  task.slice_used = 0;
  task.slice_unsure = true;
  if (task.status == kWaiting) {
    state.shuffled |= WaitListBit(CallOf(id));
  } else if (task.status == kReady) {
    Enqueue(id);
    task.may_lead = policy.priority_change != Policy::PriorityChange::kOthersGoLast ||
                    id == running || !was_exact || urgency.low != urgency.high ||
                    (running != kNoTask && state[running].may_lead);
  }
}

// The owner of the mutex that `id` waits for, if that inherits.
TaskId Rules::Blocker(TaskId id) const {
  const Call& call = CallOf(id);
  const bool waits = state[id].status == kWaiting && call.code == Opcode::kLockMutex &&
                     call.object != kMutexWithoutInheritance;
  return waits ? state.mutexes[call.object].owner : kNoTask;
}

int Rules::MutexesHeld(TaskId id) const {
  int count = 0;
  for (int i = 0; i < kMutexWithoutInheritance; ++i) count += state.mutexes[i].owner == id;
  return count;
}

UrgencyRange Rules::MostUrgentWaiter(int mutex) const {
  UrgencyRange most;
  for (TaskSet rest = Waiters(ObjectNumber(ObjectKind::kMutex, mutex)); rest != 0;
       rest &= rest - 1) {
    most = Larger(most, state[First(rest)].urgency);
  }
  return most;
}

// What its base priority and its mutexes call for.
UrgencyRange Rules::Deserved(TaskId id) const {
  UrgencyRange deserved = {state[id].base, state[id].base};
  for (int i = 0; i < kMutexWithoutInheritance; ++i) {
    if (state.mutexes[i].owner != id) continue;
    const bool kept = policy.boost_on_timeout == Policy::BoostOnTimeout::kKept;
    deserved = Larger(deserved, kept ? state.mutexes[i].ceiling : MostUrgentWaiter(i));
  }
  return deserved;
}

// A deadlock makes the chain a circle, but a change dies out within one lap.
void Rules::Recompute(TaskId id) {
  for (int hop = 0; id != kNoTask && hop < 2 * kMutexes; ++hop) {
    const UrgencyRange before = state[id].urgency;
    SetUrgency(id, Deserved(id));
    if (policy.inheritance != Policy::Inheritance::kTransitive || state[id].urgency == before) {
      return;
    }
    id = Blocker(id);
  }
}

void Rules::SetPriority(TaskId id, Urgency urgency) {
  using enum Policy::SetWhileBoosted;
  AbstractTask& task = state[id];
  const UrgencyRange wanted = {urgency, urgency};
  const UrgencyRange before = task.urgency;
  if (task.base != urgency && Either(before, wanted) == before &&
      Shows(KnownBug::kInheritedPriorityNotSet)) {
    return;
  }
  const Urgency old_base = std::exchange(task.base, urgency);
  state.turn_over |= id == running ? urgency < old_base
                                   : running != kNoTask && urgency > state[running].urgency.low;
  if (policy.set_while_boosted == kRecomputed) return Recompute(id);
  if (MutexesHeld(id) == 0 || policy.set_while_boosted == kEndsBoost) {
    SetUrgency(id, wanted);
  } else if (policy.set_while_boosted == kKeepsBoost) {
    if (before.high > std::max(old_base, urgency) && old_base != urgency &&
        Shows(KnownBug::kBoostedTaskQueuedByBase)) {
      task.queues_unsurely = true;
      if (task.status == kWaiting) state.shuffled |= WaitListBit(CallOf(id));
    }
    UrgencyRange kept = {before.low > old_base ? before.low : Urgency{},
                         before.high > old_base ? before.high : Urgency{}};
    // A kernel that remembers what was lent may remember a loan that raised nothing.
    if (policy.boost_on_timeout == Policy::BoostOnTimeout::kKept)
      kept.high = std::max(kept.high, Deserved(id).high);
    const Urgency lent = Deserved(id).high;
    const bool stays =
        urgency < lent && lent < before.high && Shows(KnownBug::kLoweredOwnerKeepsPriority);
    SetUrgency(id, stays ? before : Larger(wanted, kept));
  } else {
    task.queues_unsurely = true;
    SetUrgency(id, Either(wanted, Either(before, Deserved(id))));
  }
  // Some kernels queue a task anew even when its priority stays the same.
  if (task.status == kReady && policy.priority_change != Policy::PriorityChange::kGoesLast &&
      task.urgency == before) {
    Enqueue(id);
    task.may_lead = task.slice_unsure = true;
    task.slice_used = 0;
  }
  task.behind_equals |= id == running && policy.Waives(KnownBug::kThresholdOvertaken) &&
                        task.urgency.high >= before.low && HasReadyEqual(id);
  if (policy.inheritance != Policy::Inheritance::kOpen) return;
  for (int hop = 0; (id = Blocker(id)) != kNoTask && hop < kMutexes; ++hop) {
    SetUrgency(id, Either(state[id].urgency, Deserved(id)));
  }
}

}  // namespace ctxfuzz
