// Priorities, and what a task inherits through the mutexes that it holds.
#include <algorithm>

#include "oracle/scheduler/objects/rules.h"

namespace ctxfuzz {

using enum TaskStatus;

void Rules::SetUrgency(TaskId id, UrgencyRange urgency) {
  AbstractTask& task = state[id];
  const bool unchanged = task.urgency == urgency && urgency.low == urgency.high;
  if (unchanged) return;
  task.urgency = urgency;
  if (policy.priority_change == Policy::PriorityChange::kGoesLast) {
    if (task.status == kReady) Rotate(id);
    return;
  }
  task.slice_used = 0;
  task.slice_unsure = true;
  if (task.status == kWaiting) {
    state.shuffled |= QueueBit(CallOf(id).code, CallOf(id).object);
  } else if (task.status == kReady) {
    Enqueue(id);
    task.may_lead = true;
  }
}

// The owner of the mutex that `id` waits for.
TaskId Rules::Blocker(TaskId id) const {
  const Call& call = CallOf(id);
  const bool waits = state[id].status == kWaiting && call.code == Opcode::kLockMutex;
  return waits ? state.mutexes[call.object].owner : kNoTask;
}

int Rules::MutexesHeld(TaskId id) const {
  int count = 0;
  for (const AbstractMutex& mutex : state.mutexes) count += mutex.owner == id;
  return count;
}

UrgencyRange Rules::MostUrgentWaiter(int mutex) const {
  UrgencyRange most;
  for (TaskSet rest = Waiters(Opcode::kLockMutex, mutex); rest != 0; rest &= rest - 1) {
    most = Larger(most, state[First(rest)].urgency);
  }
  return most;
}

// What its base priority and its mutexes call for.
UrgencyRange Rules::Deserved(TaskId id) const {
  UrgencyRange deserved = {state[id].base, state[id].base};
  for (int i = 0; i < kMutexes; ++i) {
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
  const bool lost = policy.set_while_boosted == kLostIfEqual && task.base != urgency &&
                    Either(task.urgency, wanted) == task.urgency &&
                    (task.urgency == wanted || choices.Choose(2) == 1);
  if (lost) return;
  task.base = urgency;
  if (policy.set_while_boosted == kRecomputed) return Recompute(id);
  if (MutexesHeld(id) == 0 || policy.set_while_boosted == kLostIfEqual) {
    SetUrgency(id, wanted);
  } else {
    task.queues_unsurely = true;
    SetUrgency(id, Either(wanted, Either(task.urgency, Deserved(id))));
  }
  // Some kernels queue a task anew even when its priority stays the same.
  if (task.status == kReady && policy.priority_change == Policy::PriorityChange::kOpen) {
    Enqueue(id);
    task.may_lead = task.slice_unsure = true;
    task.slice_used = 0;
  }
  if (policy.inheritance != Policy::Inheritance::kOpen) return;
  for (int hop = 0; (id = Blocker(id)) != kNoTask && hop < kMutexes; ++hop) {
    SetUrgency(id, Either(state[id].urgency, Deserved(id)));
  }
}

}  // namespace ctxfuzz
