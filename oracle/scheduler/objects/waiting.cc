// Delays, semaphores and mutexes.
#include "oracle/scheduler/objects/rules.h"

namespace ctxfuzz {

using enum TaskStatus;

void Rules::Delay(uint8_t ticks) {
  if (ticks != 0) {
    state_[running_].ticks_left = ticks;
    return Wait();
  }
  const Policy::DelayOfZero rule = Resolve(policy_.delay_of_zero, 3);
  if (rule == Policy::DelayOfZero::kYields) Rotate(running_);
  state_[running_].succeeded = rule != Policy::DelayOfZero::kFails;
}

bool Rules::TryAcquire(const Call& call) {
  if (call.kind == CallKind::kTake) {
    const bool early = state_.counts[call.object] == 0 &&
                       policy_.handler_gives_late != Policy::Maybe::kNo &&
                       state_.pending_gives[call.object] != 0 && choices_.Choose(2) == 1;
    uint8_t& count = (early ? state_.pending_gives : state_.counts)[call.object];
    if (count == 0) return false;
    --count;
  } else {
    if (state_.mutexes[call.object].owner != kNoTask) return false;
    state_.mutexes[call.object] = {running_, MostUrgentWaiter(call.object)};
  }
  return true;
}

void Rules::Acquire(const Call& call) {
  AbstractTask& task = state_[running_];
  const bool available = call.kind == CallKind::kTake
                             ? state_.counts[call.object] != 0
                             : state_.mutexes[call.object].owner == kNoTask;
  switch (task.phase) {
    case Phase::kStart:
    case Phase::kRetry:
    case Phase::kLastTry:
      if (TryAcquire(call)) return Finish(true);
      if (call.ticks == 0 || task.phase == Phase::kLastTry) return Finish(false);
      // An unknown kernel may start the timeout again with each try.
      if (task.phase == Phase::kStart ||
          (policy_.hand_off == Policy::HandOff::kOpen && choices_.Choose(2) == 1)) {
        task.ticks_left = call.ticks;
      }
      task.phase = Phase::kBlock;
      if (policy_.hand_off == Policy::HandOff::kDirect) Acquire(call);
      return;
    case Phase::kBlock:
      if (task.ticks_left == 0) {
        task.phase = Phase::kTimedOut;
      } else if (available) {
        task.phase = Phase::kRetry;
      } else {
        Wait();
        if (call.kind == CallKind::kLockMutex) Lend(call.object);
      }
      return;
    case Phase::kTimedOut:
      task.phase = available ? Phase::kLastTry : Phase::kGiveUp;
      return;
    default:
      EndBoostOnTimeout(running_);
      return Finish(false);
  }
}

void Rules::Wait() {
  const Call& call = calls_[Index(running_)];
  const uint8_t queue = QueueBit(call.kind, call.object);
  if (queue != 0 && Waiters(call.kind, call.object) == 0) state_.shuffled &= ~queue;
  if (state_[running_].queues_unsurely) state_.shuffled |= queue;
  Withdraw(running_, kWaiting);
  state_.waiting |= Bit(running_);
  Enqueue(running_);
}

void Rules::Wake(TaskId id) {
  AbstractTask& task = state_[id];
  state_.waiting &= ~Bit(id);
  if (!task.suspend_after_wait) return MakeReady(id);
  task.suspend_after_wait = false;
  task.status = kSuspended;
  Dequeue(id);
}

void Rules::EndWait(TaskId id, bool succeeded) {
  AbstractTask& task = state_[id];
  task.phase = Phase::kDone;
  task.succeeded = succeeded;
  task.ticks_left = kForever;
  task.had_extra_tick = false;
  Wake(id);
}

// Its timeout goes on running.
void Rules::EndWaitToRetry(TaskId id) {
  state_[id].phase = Phase::kRetry;
  Wake(id);
}

// The order matters only between waiters for mutexes, each of which may change a priority.
TaskId Rules::PickDue(TaskSet due) {
  for (TaskSet rest = due; rest != 0; rest &= rest - 1) {
    if (Blocker(First(rest)) == kNoTask) return First(rest);
  }
  for (int skip = choices_.Choose(std::popcount(due)); skip > 0; --skip) due &= due - 1;
  return First(due);
}

void Rules::Expire(TaskId id) {
  AbstractTask& task = state_[id];
  if (!task.had_extra_tick && Decide(policy_.extra_tick)) {
    task.had_extra_tick = true;
    task.ticks_left = 1;
  } else if (calls_[Index(id)].kind == CallKind::kDelay) {
    EndWait(id, true);
  } else if (Resolve(policy_.hand_off, 2) == Policy::HandOff::kRetry) {
    EndWaitToRetry(id);
  } else {
    EndWait(id, false);
    EndBoostOnTimeout(id);
  }
}

// By a suspend or a resume. Kernels rarely take back what the waiter lent, but they may.
void Rules::AbortWait(TaskId id) {
  const TaskId owner = Blocker(id);
  const bool delay = calls_[Index(id)].kind == CallKind::kDelay;
  if (!delay && Resolve(policy_.hand_off, 2) == Policy::HandOff::kRetry) {
    EndWaitToRetry(id);
  } else {
    EndWait(id, delay);
  }
  if (owner != kNoTask && policy_.boost_on_timeout != Policy::BoostOnTimeout::kLoweredIfOneHeld) {
    SetUrgency(owner, Either(state_[owner].urgency, Deserved(owner)));
  }
}

TaskSet Rules::Waiters(CallKind kind, int object) const {
  TaskSet waiters = 0;
  for (TaskSet rest = state_.waiting; rest != 0; rest &= rest - 1) {
    const Call& call = calls_[Index(First(rest))];
    if (call.kind == kind && call.object == object) waiters |= Bit(First(rest));
  }
  return waiters;
}

TaskId Rules::PickWaiter(CallKind kind, int object) {
  using enum Policy::WakeOrder;
  const TaskSet waiters = Waiters(kind, object);
  if (waiters == 0) return kNoTask;
  const Policy::WakeOrder order =
      kind == CallKind::kTake ? policy_.semaphore_order : policy_.mutex_order;
  const bool shuffled = (state_.shuffled & QueueBit(kind, object)) != 0;
  const bool any = order == kOpen || (order == kPriorityWhenQueued && shuffled);
  std::array<TaskId, kMaxTasks> candidates;
  int count = 0;
  TaskSet earlier = 0;
  for (const TaskId id : state_.queued()) {
    if ((waiters & Bit(id)) == 0) continue;
    if (order == kArrival) return id;
    bool beaten = false;
    for (TaskSet rest = waiters & ~Bit(id); rest != 0; rest &= rest - 1) {
      const Urgency rival = state_[First(rest)].urgency.low;
      const bool ahead = !shuffled && (earlier & Bit(First(rest))) != 0;
      beaten |= rival > state_[id].urgency.high || (ahead && rival == state_[id].urgency.high);
    }
    if (any || !beaten) candidates[count++] = id;
    earlier |= Bit(id);
  }
  return candidates[choices_.Choose(count)];
}

void Rules::Give(int semaphore) {
  const TaskId waiter = PickWaiter(CallKind::kTake, semaphore);
  if (waiter != kNoTask && Resolve(policy_.hand_off, 2) == Policy::HandOff::kDirect) {
    return EndWait(waiter, true);
  }
  ++state_.counts[semaphore];
  if (waiter != kNoTask) EndWaitToRetry(waiter);
}

void Rules::UnlockMutex(int mutex) {
  const TaskId waiter = PickWaiter(CallKind::kLockMutex, mutex);
  state_.mutexes[mutex] = {};
  const Urgency boosted = state_[running_].urgency.high;
  EndBoostOnRelease();
  if (waiter == kNoTask) return;
  const UrgencyRange now = state_[running_].urgency;
  if (policy_.release_reschedules != Policy::Maybe::kYes && now.low < boosted &&
      state_[waiter].urgency.low <= now.high) {
    state_.stale = Stale::kUntilSwitch;
  }
  if (Resolve(policy_.hand_off, 2) == Policy::HandOff::kRetry) return EndWaitToRetry(waiter);
  EndWait(waiter, true);
  state_.mutexes[mutex] = {waiter, MostUrgentWaiter(mutex)};
  if (policy_.inheritance == Policy::Inheritance::kOpen) {
    SetUrgency(waiter, Either(state_[waiter].urgency, Deserved(waiter)));
  }
}

}  // namespace ctxfuzz
