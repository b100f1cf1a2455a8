// Priorities, and their inheritance through mutexes.
#include "oracle/scheduler/objects/rules.h"

namespace ctxfuzz {

using enum TaskStatus;

void Rules::SetUrgency(TaskId id, UrgencyRange urgency) {
  AbstractTask& task = state_[id];
  const bool unchanged = task.urgency == urgency && urgency.low == urgency.high;
  if (unchanged) return;
  task.urgency = urgency;
  if (policy_.priority_change == Policy::PriorityChange::kGoesLast) {
    if (task.status == kReady) Rotate(id);
    return;
  }
  task.slice_used = 0;
  task.slice_unsure = true;
  if (task.status == kWaiting) {
    state_.shuffled |= QueueBit(calls_[Index(id)].kind, calls_[Index(id)].object);
  } else if (task.status == kReady) {
    Enqueue(id);
    task.may_lead = true;
  }
}

// The owner of the mutex that `id` waits for.
TaskId Rules::Blocker(TaskId id) const {
  const Call& call = calls_[Index(id)];
  const bool waits = state_[id].status == kWaiting && call.kind == CallKind::kLockMutex;
  return waits ? state_.mutexes[call.object].owner : kNoTask;
}

int Rules::MutexesHeld(TaskId id) const {
  int count = 0;
  for (const AbstractMutex& mutex : state_.mutexes) count += mutex.owner == id;
  return count;
}

UrgencyRange Rules::MostUrgentWaiter(int mutex) const {
  UrgencyRange most;
  for (TaskSet rest = Waiters(CallKind::kLockMutex, mutex); rest != 0; rest &= rest - 1) {
    most = Larger(most, state_[First(rest)].urgency);
  }
  return most;
}

// What its base priority and its mutexes call for.
UrgencyRange Rules::Deserved(TaskId id) const {
  UrgencyRange deserved = {state_[id].base, state_[id].base};
  for (int i = 0; i < kMutexes; ++i) {
    if (state_.mutexes[i].owner != id) continue;
    const bool kept = policy_.boost_on_timeout == Policy::BoostOnTimeout::kKept;
    deserved = Larger(deserved, kept ? state_.mutexes[i].ceiling : MostUrgentWaiter(i));
  }
  return deserved;
}

// A deadlock makes the chain a circle, but a change dies out within one lap.
void Rules::Recompute(TaskId id) {
  for (int hop = 0; id != kNoTask && hop < 2 * kMutexes; ++hop) {
    const UrgencyRange before = state_[id].urgency;
    SetUrgency(id, Deserved(id));
    if (policy_.inheritance != Policy::Inheritance::kTransitive || state_[id].urgency == before) {
      return;
    }
    id = Blocker(id);
  }
}

// The running task has begun to wait for `mutex`.
void Rules::Lend(int mutex) {
  AbstractTask& waiter = state_[running_];
  AbstractMutex& wanted = state_.mutexes[mutex];
  const AbstractTask& owner = state_[wanted.owner];
  wanted.ceiling = Larger(wanted.ceiling, waiter.urgency);
  if (policy_.boost_on_timeout == Policy::BoostOnTimeout::kLoweredIfOneHeld) {
    waiter.surely_lent = owner.base < waiter.urgency.low;
    waiter.maybe_lent = std::min(owner.base, owner.urgency.low) < waiter.urgency.high;
  }
  if (policy_.inheritance == Policy::Inheritance::kTransitive) return Recompute(wanted.owner);
  const bool open = policy_.inheritance == Policy::Inheritance::kOpen;
  const UrgencyRange lent = {open ? Urgency{} : waiter.urgency.low, waiter.urgency.high};
  TaskId id = wanted.owner;
  for (int hop = 0; id != kNoTask && hop < (open ? kMutexes : 1); ++hop, id = Blocker(id)) {
    if (lent.high > state_[id].urgency.low) SetUrgency(id, Larger(state_[id].urgency, lent));
  }
}

void Rules::EndBoostOnRelease() {
  AbstractTask& task = state_[running_];
  if (MutexesHeld(running_) == 0) {
    task.queues_unsurely = false;
    Recompute(running_);
  } else if (policy_.boost_on_release == Policy::BoostOnRelease::kRecomputed) {
    Recompute(running_);
  } else if (policy_.boost_on_release == Policy::BoostOnRelease::kOpen) {
    SetUrgency(running_, Either({task.base, task.base}, Larger(task.urgency, Deserved(running_))));
  }
}

void Rules::EndBoostOnTimeout(TaskId waiter) {
  using enum Policy::BoostOnTimeout;
  const Call& call = calls_[Index(waiter)];
  if (call.kind != CallKind::kLockMutex) return;
  const TaskId id = state_.mutexes[call.object].owner;
  if (id == kNoTask || policy_.boost_on_timeout == kKept) return;
  if (policy_.boost_on_timeout == kRecomputed) return Recompute(id);
  const AbstractTask& owner = state_[id];
  UrgencyRange deserved = Deserved(id);
  if (policy_.boost_on_timeout == kOpen) return SetUrgency(id, Either(owner.urgency, deserved));
  if (MutexesHeld(id) != 1 || !state_[waiter].maybe_lent) return;
  // The kernel looks only at the first waiter, which in a shuffled queue may be any of them.
  if ((state_.shuffled & QueueBit(call.kind, call.object)) != 0) deserved.low = owner.base;
  // This can raise the owner above the running task, which is one more missed reschedule.
  if (policy_.release_reschedules != Policy::Maybe::kYes && deserved.high > owner.urgency.low &&
      deserved.high > state_[waiter].urgency.low) {
    state_.stale = Stale::kUntilSwitch;
  }
  SetUrgency(id, state_[waiter].surely_lent ? deserved : Either(owner.urgency, deserved));
}

void Rules::SetPriority(TaskId id, Urgency urgency) {
  using enum Policy::SetWhileBoosted;
  AbstractTask& task = state_[id];
  const UrgencyRange wanted = {urgency, urgency};
  const bool lost = policy_.set_while_boosted == kLostIfEqual && task.base != urgency &&
                    Either(task.urgency, wanted) == task.urgency &&
                    (task.urgency == wanted || choices_.Choose(2) == 1);
  if (lost) return;
  task.base = urgency;
  if (policy_.set_while_boosted == kRecomputed) return Recompute(id);
  if (MutexesHeld(id) == 0 || policy_.set_while_boosted == kLostIfEqual) {
    SetUrgency(id, wanted);
  } else {
    task.queues_unsurely = true;
    SetUrgency(id, Either(wanted, Either(task.urgency, Deserved(id))));
  }
  // Some kernels queue a task anew even when its priority stays the same.
  if (task.status == kReady && policy_.priority_change == Policy::PriorityChange::kOpen) {
    Enqueue(id);
    task.may_lead = task.slice_unsure = true;
    task.slice_used = 0;
  }
  if (policy_.inheritance != Policy::Inheritance::kOpen) return;
  for (int hop = 0; (id = Blocker(id)) != kNoTask && hop < kMutexes; ++hop) {
    SetUrgency(id, Either(state_[id].urgency, Deserved(id)));
  }
}

}  // namespace ctxfuzz
