// Mutexes with priority inheritance: when a boost begins, and when it ends.
#include <algorithm>

#include "oracle/scheduler/objects/operation_rule.h"

namespace ctxfuzz {
namespace {

// The running task has begun to wait for the mutex.
void Lend(Rules& rules, const Call& call) {
  AbstractTask& waiter = rules.state[rules.running];
  AbstractMutex& wanted = rules.state.mutexes[call.object];
  const AbstractTask& owner = rules.state[wanted.owner];
  wanted.ceiling = Larger(wanted.ceiling, waiter.urgency);
  if (rules.policy.boost_on_timeout == Policy::BoostOnTimeout::kLoweredIfOneHeld) {
    waiter.surely_lent = owner.base < waiter.urgency.low;
    waiter.maybe_lent = std::min(owner.base, owner.urgency.low) < waiter.urgency.high;
  }
  if (rules.policy.inheritance == Policy::Inheritance::kTransitive)
    return rules.Recompute(wanted.owner);
  const bool open = rules.policy.inheritance == Policy::Inheritance::kOpen;
  const UrgencyRange lent = {open ? Urgency{} : waiter.urgency.low, waiter.urgency.high};
  TaskId id = wanted.owner;
  for (int hop = 0; id != kNoTask && hop < (open ? kMutexes : 1); ++hop, id = rules.Blocker(id)) {
    if (lent.high > rules.state[id].urgency.low)
      rules.SetUrgency(id, Larger(rules.state[id].urgency, lent));
  }
}

void EndBoostOnRelease(Rules& rules) {
  AbstractTask& task = rules.state[rules.running];
  if (rules.MutexesHeld(rules.running) == 0) {
    task.queues_unsurely = false;
    rules.Recompute(rules.running);
  } else if (rules.policy.boost_on_release == Policy::BoostOnRelease::kRecomputed) {
    rules.Recompute(rules.running);
  } else if (rules.policy.boost_on_release == Policy::BoostOnRelease::kOpen) {
    rules.SetUrgency(rules.running, Either({task.base, task.base},
                                           Larger(task.urgency, rules.Deserved(rules.running))));
  }
}

void EndBoostOnTimeout(Rules& rules, TaskId waiter) {
  using enum Policy::BoostOnTimeout;
  const Call& call = rules.CallOf(waiter);
  const TaskId id = rules.state.mutexes[call.object].owner;
  if (id == kNoTask || rules.policy.boost_on_timeout == kKept) return;
  if (rules.policy.boost_on_timeout == kRecomputed) return rules.Recompute(id);
  const AbstractTask& owner = rules.state[id];
  UrgencyRange deserved = rules.Deserved(id);
  if (rules.policy.boost_on_timeout == kOpen)
    return rules.SetUrgency(id, Either(owner.urgency, deserved));
  if (rules.MutexesHeld(id) != 1 || !rules.state[waiter].maybe_lent) return;
  // The kernel looks only at the first waiter, which in a shuffled queue may be any of them.
  if ((rules.state.shuffled & QueueBit(call.code, call.object)) != 0) deserved.low = owner.base;
  // This can raise the owner above the running task, which is one more missed reschedule.
  if (rules.policy.release_reschedules != Policy::Maybe::kYes &&
      deserved.high > owner.urgency.low && deserved.high > rules.state[waiter].urgency.low) {
    rules.state.stale = Stale::kUntilSwitch;
  }
  rules.SetUrgency(id,
                   rules.state[waiter].surely_lent ? deserved : Either(owner.urgency, deserved));
}

void Unlock(Rules& rules, int mutex) {
  const TaskId waiter = rules.PickWaiter(Opcode::kLockMutex, mutex, rules.policy.mutex_order);
  rules.state.mutexes[mutex] = {};
  const Urgency boosted = rules.state[rules.running].urgency.high;
  EndBoostOnRelease(rules);
  if (waiter == kNoTask) return;
  const UrgencyRange now = rules.state[rules.running].urgency;
  if (rules.policy.release_reschedules != Policy::Maybe::kYes && now.low < boosted &&
      rules.state[waiter].urgency.low <= now.high) {
    rules.state.stale = Stale::kUntilSwitch;
  }
  if (rules.Resolve(rules.policy.hand_off, 2) == Policy::HandOff::kRetry)
    return rules.EndWaitToRetry(waiter);
  rules.EndWait(waiter, CallResult::kSucceeded);
  rules.state.mutexes[mutex] = {waiter, rules.MostUrgentWaiter(mutex)};
  if (rules.policy.inheritance == Policy::Inheritance::kOpen) {
    rules.SetUrgency(waiter, Either(rules.state[waiter].urgency, rules.Deserved(waiter)));
  }
}

bool Holds(const Usage& usage, TaskId caller, const Call& call) {
  return (usage.held[Index(caller)] >> call.object & 1) != 0;
}

constexpr Waitable kMutexWait = {
    .available = [](const State& state,
                    const Call& call) { return state.mutexes[call.object].owner == kNoTask; },
    .try_acquire =
        [](Rules& rules, const Call& call) {
          if (rules.state.mutexes[call.object].owner != kNoTask) return false;
          rules.state.mutexes[call.object] = {rules.running, rules.MostUrgentWaiter(call.object)};
          return true;
        },
    .on_wait = Lend,
    .on_timeout = EndBoostOnTimeout};

constexpr OperationRule kMutexRules[] = {
    {.code = Opcode::kLockMutex,
     .waits_for = &kMutexWait,
     .allowed = [](const Usage& usage, TaskId caller, const Call& call,
                   const State&) { return !Holds(usage, caller, call); },
     .instead =
         [](const Usage& usage, TaskId caller, const Call& call) {
           return Holds(usage, caller, call) ? UnlockHeldMutex(usage, caller, call) : call;
         },
     .note_success = [](Usage& usage, TaskId caller,
                        const Call& call) { usage.held[Index(caller)] |= 1 << call.object; }},

    {.code = Opcode::kUnlockMutex,
     .apply =
         [](Rules& rules, const Call& call) {
           Unlock(rules, call.object);
           return CallResult::kSucceeded;
         },
     .allowed = [](const Usage& usage, TaskId caller, const Call& call,
                   const State&) { return Holds(usage, caller, call); },
     .instead =
         [](const Usage& usage, TaskId caller, const Call& call) {
           return usage.held[Index(caller)] != 0 ? UnlockHeldMutex(usage, caller, call) : Call{};
         },
     .note_success = [](Usage& usage, TaskId caller,
                        const Call& call) { usage.held[Index(caller)] &= ~(1 << call.object); }},
};

}  // namespace

Call UnlockHeldMutex(const Usage& usage, TaskId caller, const Call& call) {
  const auto lowest = static_cast<uint8_t>(std::countr_zero(usage.held[Index(caller)]));
  return {.code = Opcode::kUnlockMutex,
          .object = Holds(usage, caller, call) ? call.object : lowest};
}

std::span<const OperationRule> MutexRules() { return kMutexRules; }

}  // namespace ctxfuzz
