// Waiting for an object, and the ways in which a wait ends.
#include <algorithm>

#include "oracle/scheduler/objects/operation_rule.h"

namespace ctxfuzz {

using enum TaskStatus;

void Rules::Acquire(const Call& call, const Waitable& object) {
  AbstractTask& task = state[running];
  const bool available = object.available(state, call);
  switch (task.phase) {
    case Phase::kStart:
    case Phase::kRetry:
    case Phase::kLastTry:
      if (object.try_acquire(*this, call)) return Finish(CallResult::kSucceeded);
      if (call.ticks == 0 || task.phase == Phase::kLastTry) return Finish(CallResult::kFailed);
      // An unknown kernel may start the timeout again with each try.
      if (task.phase == Phase::kStart ||
          (policy.hand_off == Policy::HandOff::kOpen && choices.Choose(2) == 1)) {
        task.ticks_left = call.ticks;
      }
      task.phase = Phase::kBlock;
      if (policy.hand_off == Policy::HandOff::kDirect) Acquire(call, object);
      return;
    case Phase::kBlock:
      if (task.ticks_left == 0) {
        task.phase = Phase::kTimedOut;
      } else if (available) {
        task.phase = Phase::kRetry;
      } else {
        Wait();
        if (object.on_wait != nullptr) object.on_wait(*this, call);
      }
      return;
    case Phase::kTimedOut:
      task.phase = available ? Phase::kLastTry : Phase::kGiveUp;
      return;
    default:
      if (object.on_timeout != nullptr) object.on_timeout(*this, running);
      return Finish(CallResult::kFailed);
  }
}

void Rules::Wait() {
  const Call& call = CallOf(running);
  const uint8_t queue = QueueBit(call.code, call.object);
  if (queue != 0 && Waiters(call.code, call.object) == 0) state.shuffled &= ~queue;
  if (state[running].queues_unsurely) state.shuffled |= queue;
  Withdraw(running, kWaiting);
  state.waiting |= Bit(running);
  Enqueue(running);
}

void Rules::Wake(TaskId id) {
  AbstractTask& task = state[id];
  state.waiting &= ~Bit(id);
  if (!task.suspend_after_wait) return MakeReady(id);
  task.suspend_after_wait = false;
  task.status = kSuspended;
  Dequeue(id);
}

void Rules::EndWait(TaskId id, CallResult result) {
  AbstractTask& task = state[id];
  task.phase = Phase::kDone;
  task.result = result;
  task.ticks_left = kForever;
  task.had_extra_tick = false;
  Wake(id);
}

// Its timeout goes on running.
void Rules::EndWaitToRetry(TaskId id) {
  state[id].phase = Phase::kRetry;
  Wake(id);
}

// The order matters only between waiters for mutexes, each of which may change a priority, and not
// even then if all boosts are kept, or all are worked out anew.
TaskId Rules::PickDue(TaskSet due) {
  using enum Policy::BoostOnTimeout;
  if (policy.boost_on_timeout == kKept || policy.hand_off == Policy::HandOff::kRetry ||
      (policy.boost_on_timeout == kRecomputed &&
       policy.inheritance == Policy::Inheritance::kTransitive)) {
    return First(due);
  }
  for (TaskSet rest = due; rest != 0; rest &= rest - 1) {
    if (Blocker(First(rest)) == kNoTask) return First(rest);
  }
  for (int skip = choices.Choose(std::popcount(due)); skip > 0; --skip) due &= due - 1;
  return First(due);
}

void Rules::Expire(TaskId id) {
  const Waitable* object = RuleOf(CallOf(id).code).waits_for;
  AbstractTask& task = state[id];
  if (!task.had_extra_tick && Decide(policy.extra_tick)) {
    task.had_extra_tick = true;
    task.ticks_left = 1;
  } else if (object == nullptr) {
    EndWait(id, CallResult::kAny);
  } else if (Resolve(policy.hand_off, 2) == Policy::HandOff::kRetry) {
    EndWaitToRetry(id);
  } else {
    EndWait(id, CallResult::kFailed);
    if (object->on_timeout != nullptr) object->on_timeout(*this, id);
  }
}

// By a suspend or a resume. Kernels rarely take back what the waiter lent, but they may.
void Rules::AbortWait(TaskId id) {
  const TaskId owner = Blocker(id);
  const bool delay = RuleOf(CallOf(id).code).waits_for == nullptr;
  if (!delay && Resolve(policy.hand_off, 2) == Policy::HandOff::kRetry) {
    EndWaitToRetry(id);
  } else {
    EndWait(id, delay ? CallResult::kAny : CallResult::kFailed);
  }
  if (owner != kNoTask && policy.boost_on_timeout != Policy::BoostOnTimeout::kLoweredIfOneHeld) {
    SetUrgency(owner, Either(state[owner].urgency, Deserved(owner)));
  }
}

TaskSet Rules::Waiters(Opcode code, int object) const {
  TaskSet waiters = 0;
  for (TaskSet rest = state.waiting; rest != 0; rest &= rest - 1) {
    const Call& call = CallOf(First(rest));
    if (call.code == code && call.object == object) waiters |= Bit(First(rest));
  }
  return waiters;
}

TaskId Rules::PickWaiter(Opcode code, int object, Policy::WakeOrder order) {
  using enum Policy::WakeOrder;
  const TaskSet waiters = Waiters(code, object);
  if (waiters == 0) return kNoTask;
  const bool shuffled = (state.shuffled & QueueBit(code, object)) != 0;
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

}  // namespace ctxfuzz
