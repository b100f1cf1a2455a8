// Mutexes with priority inheritance: when a boost begins, and when it ends.
#include <algorithm>

#include "oracle/scheduler/objects/operation_rule.h"
#include "oracle/scheduler/state/known_bugs.h"

namespace ctxfuzz {
namespace {

constexpr int kDeepestNesting = 2;

// The running task has begun to wait for the mutex.
void Lend(Rules& rules, const Call& call) {
  if (call.object == kMutexWithoutInheritance) return;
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

bool MayMissReschedule(const Policy& policy) {
  return policy.release_reschedules != Policy::Maybe::kYes ||
         policy.Waives(KnownBug::kReleaseMissesReschedule);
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
  if (id != kNoTask && rules.state[id].phase == Phase::kStart &&
      rules.CallOf(id) == Call{.code = Opcode::kUnlockMutex, .object = call.object} &&
      std::popcount(rules.Waiters(ObjectOf(call))) > 1) {
    rules.state.waived |= rules.policy.waivers & Bit(KnownBug::kUnlockPassesOverWaiter);
  }
  if (id == kNoTask || rules.policy.boost_on_timeout == kKept ||
      call.object == kMutexWithoutInheritance)
    return;
  if (rules.policy.boost_on_timeout == kRecomputed) {
    const Urgency before = rules.state[id].urgency.low;
    rules.Recompute(id);
    // The same tick may end the slice of the task that now takes the owner's place.
    if (id == rules.running && rules.policy.slice == Policy::Slice::kAtMost &&
        rules.policy.slice_ticks != 0) {
      for (TaskSet rest = rules.state.ready; rest != 0; rest &= rest - 1) {
        AbstractTask& other = rules.state[First(rest)];
        other.may_lead |= other.urgency.high > rules.state[id].urgency.low;
      }
    }
    // Nothing says whether the owner drops to the waiter's priority before that is woken, or after.
    AbstractTask& owner = rules.state[id];
    owner.may_lead |= rules.policy.priority_change != Policy::PriorityChange::kGoesLast &&
                      owner.status == TaskStatus::kReady &&
                      owner.urgency.low <= rules.state[waiter].urgency.high;
    // A waiter that has been boosted since it began to wait can raise the owner, to be the equal
    // whose turn it is when that tick ends a slice.
    owner.may_lead |= rules.policy.slice == Policy::Slice::kAtMost &&
                      rules.policy.slice_ticks != 0 && owner.status == TaskStatus::kReady &&
                      owner.urgency.high > before;
    return;
  }
  const AbstractTask& owner = rules.state[id];
  UrgencyRange deserved = rules.Deserved(id);
  if (rules.policy.boost_on_timeout == kOpen)
    return rules.SetUrgency(id, Either(owner.urgency, deserved));
  if (rules.MutexesHeld(id) != 1 || !rules.state[waiter].maybe_lent) return;
  // The kernel looks only at the first waiter, which in a shuffled queue may be any of them.
  if ((rules.state.shuffled & WaitListBit(call)) != 0) deserved.low = owner.base;
  // This can raise the owner above the running task, which is one more missed reschedule.
  if (MayMissReschedule(rules.policy) && deserved.high > owner.urgency.low &&
      deserved.high > rules.state[waiter].urgency.low) {
    rules.state.stale = Stale::kUntilSwitch;
  }
  rules.SetUrgency(id,
                   rules.state[waiter].surely_lent ? deserved : Either(owner.urgency, deserved));
}

void Release(Rules& rules, int mutex) {
  rules.state.mutexes[mutex] = {};
  if (mutex != kMutexWithoutInheritance) return EndBoostOnRelease(rules);
  // A kernel need not look at the priority then, but it may.
  rules.SetUrgency(rules.running,
                   Either(rules.state[rules.running].urgency, rules.Deserved(rules.running)));
}

void Unlock(Rules& rules, int mutex) {
  if (uint8_t& nesting = rules.state.mutexes[mutex].nesting; nesting != 0) {
    --nesting;
    return;
  }
  const int list = ObjectNumber(ObjectKind::kMutex, mutex);
  if (mutex != kMutexWithoutInheritance) rules.NoteSearchOf(list);
  const TaskId waiter = rules.PickWaiter(
      rules.Waiters(list), list,
      mutex == kMutexWithoutInheritance ? rules.policy.semaphore_order : rules.policy.mutex_order);
  const Urgency boosted = rules.state[rules.running].urgency.high;
  Release(rules, mutex);
  if (waiter == kNoTask) return;
  const UrgencyRange now = rules.state[rules.running].urgency;
  if (MayMissReschedule(rules.policy) && now.low < boosted &&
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

bool MayLock(const Usage& usage, TaskId caller, const Call& call) {
  return !Holds(usage, caller, call) ||
         (call.object == kRecursiveMutex && usage.nesting[Index(caller)] < kDeepestNesting);
}

constexpr Waitable kMutexWait = {.available =
                                     [](const State& state, TaskId id, const Call& call) {
                                       const TaskId owner = state.mutexes[call.object].owner;
                                       return owner == kNoTask || owner == id;
                                     },
                                 .acquire =
                                     [](Rules& rules, TaskId id, const Call& call) {
                                       AbstractMutex& mutex = rules.state.mutexes[call.object];
                                       if (mutex.owner == id) {
                                         ++mutex.nesting;
                                       } else {
                                         mutex = {id, rules.MostUrgentWaiter(call.object)};
                                       }
                                       return CallResult::kSucceeded;
                                     },
                                 .on_wait = Lend,
                                 .on_timeout = EndBoostOnTimeout};

constexpr OperationRule kMutexRules[] = {
    {.code = Opcode::kLockMutex,
     .waits_for = &kMutexWait,
     .requirement = "A lock succeeds if, and only if, the mutex is free for the caller before its "
                    "timeout ends.",
     .allowed = [](const Usage& usage, TaskId caller, const Call& call,
                   const State&) { return MayLock(usage, caller, call); },
     .complete =
         [](const Usage& usage, TaskId caller, Call call, const State&) {
           return MayLock(usage, caller, call) ? call : UnlockHeldMutex(usage, caller, call);
         },
     .note_return =
         [](Usage& usage, TaskId caller, const Call& call, CallResult result) {
           if (result == CallResult::kFailed) return;
           usage.nesting[Index(caller)] += Holds(usage, caller, call) ? 1 : 0;
           usage.held[Index(caller)] |= 1 << call.object;
         }},

    {.code = Opcode::kUnlockMutex,
     .apply =
         [](Rules& rules, const Call& call) {
           Unlock(rules, call.object);
           return CallResult::kSucceeded;
         },
     .requirement = "The task that holds a mutex can unlock it.",
     .allowed = [](const Usage& usage, TaskId caller, const Call& call,
                   const State&) { return Holds(usage, caller, call); },
     .complete =
         [](const Usage& usage, TaskId caller, Call call, const State&) {
           return usage.held[Index(caller)] != 0 ? UnlockHeldMutex(usage, caller, call) : Call{};
         },
     .note_return =
         [](Usage& usage, TaskId caller, const Call& call, CallResult) {
           if (call.object == kRecursiveMutex && usage.nesting[Index(caller)] != 0) {
             --usage.nesting[Index(caller)];
           } else {
             usage.held[Index(caller)] &= ~(1 << call.object);
           }
         }},

    {.code = Opcode::kMutexPrioritize, .apply = PrioritizeWaiters},

    {.code = Opcode::kMutexDelete,
     .apply =
         [](Rules& rules, const Call& call) {
           if (rules.state.mutexes[call.object].owner != kNoTask) Release(rules, call.object);
           rules.EndWaits(ObjectOf(call), CallResult::kFailed);
           return CallResult::kSucceeded;
         },
     .requirement = kDeleteRequirement,
     .allowed =
         [](const Usage& usage, TaskId caller, const Call& call, const State& state) {
           const TaskId owner = state.mutexes[call.object].owner;
           return owner == kNoTask ||
                  (owner == caller && usage.limits.DeletesInUse(ObjectKind::kMutex));
         },
     .note_return =
         [](Usage& usage, TaskId caller, const Call& call, CallResult) {
           usage.held[Index(caller)] &= ~(1 << call.object);
           if (call.object == kRecursiveMutex) usage.nesting[Index(caller)] = 0;
         }},

    {.code = Opcode::kMutexOwner,
     .apply =
         [](Rules& rules, const Call& call) {
           const TaskId owner = rules.state.mutexes[call.object].owner;
           return AsResult(owner == kNoTask ? 0 : owner == rules.running ? 1 : 2);
         },
     .requirement = "The answer is 0 for a free mutex, 1 for the caller's, and 2 for another's."},
};

}  // namespace

Call UnlockHeldMutex(const Usage& usage, TaskId caller, const Call& call) {
  const auto lowest = static_cast<uint8_t>(std::countr_zero(usage.held[Index(caller)]));
  return {.code = Opcode::kUnlockMutex,
          .object = Holds(usage, caller, call) ? call.object : lowest};
}

std::span<const OperationRule> MutexRules() { return kMutexRules; }

}  // namespace ctxfuzz
