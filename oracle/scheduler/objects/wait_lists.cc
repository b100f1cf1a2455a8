// The tasks that wait for one object, and which of them gets it.
#include "oracle/scheduler/objects/operation_rule.h"
#include "oracle/scheduler/state/known_bugs.h"

namespace ctxfuzz {

TaskSet Rules::Waiters(int list) const {
  TaskSet waiters = 0;
  for (TaskSet rest = state.waiting; rest != 0; rest &= rest - 1) {
    if (WaitListOf(CallOf(First(rest))) == list) waiters |= Bit(First(rest));
  }
  return waiters;
}

TaskId Rules::PickWaiter(TaskSet waiters, int list, Policy::WakeOrder order) {
  using enum Policy::WakeOrder;
  if (waiters == 0) return kNoTask;
  if (std::has_single_bit(waiters)) return First(waiters);
  const bool shuffled = (state.shuffled >> list & 1) != 0;
  const bool any = order == kOpen || (order == kPriorityWhenQueued && shuffled);
  std::array<TaskId, kMaxTasks> candidates;
  int count = 0;
  TaskSet earlier = 0;
  for (const TaskId id : state.queued()) {
    if ((waiters & Bit(id)) == 0) continue;
    if (order == kArrival) return id;
    bool beaten = false;
    for (TaskSet rest = waiters & ~Bit(id); rest != 0; rest &= rest - 1) {
      const Urgency rival = state[First(rest)].urgency.low;
      const bool ahead = !shuffled && (earlier & Bit(First(rest))) != 0;
      beaten |= rival > state[id].urgency.high || (ahead && rival == state[id].urgency.high);
    }
    if (any || !beaten) candidates[count++] = id;
    earlier |= Bit(id);
  }
  return candidates[choices.Choose(count)];
}

void Rules::Offer(int list) {
  const TaskSet waiters = Waiters(list);
  if (waiters == 0) return;
  const bool may_retry = !RuleOf(CallOf(First(waiters)).code).waits_for->always_handed_over;
  if (may_retry && Resolve(policy.hand_off, 2) == Policy::HandOff::kRetry) {
    EndWaitToRetry(PickWaiter(waiters, list, policy.semaphore_order));
  } else if ((in_handler || list == ObjectNumber(ObjectKind::kBlockPool, 0)) && Interleaves()) {
    ServeLater(list);
  } else {
    Serve(list);
  }
}

void Rules::Serve(int list) {
  state.unserved &= ~(1U << list);
  if (ServeFlags(*this, list) || ServeQueue(*this, list)) return;
  while (const TaskSet waiters = Waiters(list)) {
    const Call& any = CallOf(First(waiters));
    const Waitable& object = *RuleOf(any.code).waits_for;
    if (!object.available(state, First(waiters), any)) return;
    const TaskId id = PickWaiter(waiters, list, policy.semaphore_order);
    // First, since what it does may be of use to other waiters.
    EndWait(id, CallResult::kAny);
    state[id].result = RuleOf(CallOf(id).code).waits_for->acquire(*this, id, CallOf(id));
    if (Interleaves() && Waiters(list) != 0) return ServeLater(list);
  }
}

void Rules::EndWaits(int list, CallResult result) {
  const bool in_order = (state.shuffled >> list & 1) == 0;
  while (const TaskSet waiters = Waiters(list)) {
    const TaskId id = PickWaiter(waiters, list, Policy::WakeOrder::kArrival);
    EndWait(id, result);
    state[id].may_lead |= !in_order && state[id].status == TaskStatus::kReady;
  }
}

void Rules::NoteSearchOf(int list) {
  if (!racy || !policy.Waives(KnownBug::kPrioritizeReadsEmptyList)) return;
  const TaskSet waiters = Waiters(list);
  int may_leave = static_cast<int>(handler_calls().size()) - (in_handler ? 1 : 0);
  for (TaskSet rest = waiters; rest != 0; rest &= rest - 1)
    may_leave += state[First(rest)].ticks_left <= 1;
  if (std::popcount(waiters) >= 3 && may_leave >= std::popcount(waiters))
    state.waived |= Bit(KnownBug::kPrioritizeReadsEmptyList);
}

void Rules::Prioritize(int list) {
  NoteSearchOf(list);
  const TaskId id = PickWaiter(Waiters(list), list, Policy::WakeOrder::kPriority);
  if (id != kNoTask) MoveToFront(id);
}

}  // namespace ctxfuzz
