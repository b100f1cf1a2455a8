// Tasks, the ready queues and time slices.
#include "oracle/scheduler/objects/rules.h"

#include <algorithm>

namespace ctxfuzz {

using enum TaskStatus;

int Choices::Choose(int count) {
  if (count <= 1) return 0;
  if (position_ == size_) digits_.at(size_++) = {0, static_cast<uint8_t>(count)};
  return digits_[position_++].value;
}

bool Choices::Next() {
  position_ = 0;
  while (size_ > 0 && ++digits_[size_ - 1].value == digits_[size_ - 1].count) --size_;
  return size_ > 0;
}

bool MayRun(const State& state, TaskId id, bool ties_open) {
  const AbstractTask& task = state[id];
  if (task.status != kReady) return false;
  if (state.locked_by != kNoTask) return state.locked_by == id;
  if (state.forced != kNoTask) return state.forced == id;
  // Without branches, which would be mispredicted: this runs after every operation.
  bool ahead = !ties_open && !task.may_lead;
  bool beaten = false;
  for (const TaskId other : state.queued()) {
    ahead &= other != id;
    const int rival = static_cast<int>(state[other].urgency.low) + (ahead ? 1 : 0);
    beaten |= (state[other].status == kReady) & (rival > static_cast<int>(task.urgency.high));
  }
  return !beaten;
}

bool Rules::Decide(Policy::Maybe maybe) { return Resolve(maybe, 2) == Policy::Maybe::kYes; }

void Rules::Dequeue(TaskId id) {
  TaskId* const end = state_.order.data() + state_.order_size;
  auto* const place =
      static_cast<TaskId*>(std::memchr(state_.order.data(), Index(id), state_.order_size));
  if (place == nullptr) return;
  *std::copy(place + 1, end, place) = TaskId{};
  --state_.order_size;
}

void Rules::Enqueue(TaskId id) {
  Dequeue(id);
  state_.order[state_.order_size++] = id;
}

bool Rules::HasReadyEqual(TaskId id) const {
  const UrgencyRange own = state_[id].urgency;
  for (TaskSet rest = state_.ready & ~Bit(id); rest != 0; rest &= rest - 1) {
    const UrgencyRange other = state_[First(rest)].urgency;
    if (other.low <= own.high && own.low <= other.high) return true;
  }
  return false;
}

void Rules::MakeReady(TaskId id) {
  AbstractTask& task = state_[id];
  task.status = kReady;
  task.may_lead = false;
  state_.ready |= Bit(id);
  Enqueue(id);
  if (policy_.priority_change == Policy::PriorityChange::kGoesLast || !HasReadyEqual(id)) return;
  // These kernels keep a ring, and add a task next to whichever is at its start. That is the end
  // of the queue if the running task holds that place.
  const bool equals_running = running_ != kNoTask && state_[running_].status == kReady &&
                              state_[running_].urgency.low <= task.urgency.high &&
                              task.urgency.low <= state_[running_].urgency.high;
  const bool exact = equals_running && !state_[running_].may_lead &&
                     state_[running_].urgency == UrgencyRange{task.urgency.high, task.urgency.low};
  task.may_lead = !exact && (equals_running || policy_.ties == Policy::Ties::kLosesTurn);
}

void Rules::Withdraw(TaskId id, TaskStatus status) {
  AbstractTask& task = state_[id];
  task.status = status;
  task.may_lead = false;
  task.slice_used = 0;
  // Whether a task that another stopped keeps the rest of its slice differs between kernels.
  task.slice_unsure = id != running_;
  state_.ready &= ~Bit(id);
  Dequeue(id);
}

// A task whose place in a ring is in doubt cannot be sure to end up last.
void Rules::Rotate(TaskId id) {
  AbstractTask& task = state_[id];
  Enqueue(id);
  task.slice_used = 0;
  task.slice_unsure = false;
  if (policy_.priority_change == Policy::PriorityChange::kGoesLast) task.may_lead = false;
}

// A kernel in which every reschedule passes the turn on also reschedules when it need not, so this
// asks for no reason.
void Rules::Leave() {
  if (policy_.ties == Policy::Ties::kLosesTurn && state_[running_].status == kReady) {
    Rotate(running_);
  }
}

void Rules::Create(TaskId id, Urgency urgency) {
  state_[id] = {.base = urgency, .urgency = {urgency, urgency}};
  MakeReady(id);
}

void Rules::Suspend(TaskId id) {
  AbstractTask& task = state_[id];
  if (task.status == kWaiting) {
    task.suspend_after_wait = true;
    if (Resolve(policy_.suspend_waiting, 2) == Policy::SuspendWaiting::kEndsWait) AbortWait(id);
  } else if (task.status == kReady) {
    Withdraw(id, kSuspended);
  }
}

void Rules::Resume(TaskId id) {
  AbstractTask& task = state_[id];
  task.suspend_after_wait = false;
  if (task.status == kSuspended) {
    MakeReady(id);
  } else if (task.status == kWaiting &&
             Resolve(policy_.resume_waiting, 2) == Policy::ResumeWaiting::kEndsWait) {
    AbortWait(id);
  }
}

void Rules::Finish(bool succeeded) {
  AbstractTask& task = state_[running_];
  task.phase = Phase::kDone;
  task.succeeded = succeeded;
  task.ticks_left = kForever;
  task.had_extra_tick = task.surely_lent = task.maybe_lent = false;
}

void Rules::Step() {
  const Call& call = calls_[Index(running_)];
  state_.forced = kNoTask;
  if (call.kind == CallKind::kTake || call.kind == CallKind::kLockMutex) return Acquire(call);
  Finish(true);
  switch (call.kind) {
    case CallKind::kCreate:
      return Create(call.task, call.urgency);
    case CallKind::kExit:
      Withdraw(running_, kDormant);
      state_[running_] = {};
      return;
    case CallKind::kYield:
      return Rotate(running_);
    case CallKind::kSuspend:
      return Suspend(call.task);
    case CallKind::kResume:
      return Resume(call.task);
    case CallKind::kSetPriority:
      return SetPriority(call.task, call.urgency);
    case CallKind::kSwitchTo:
      state_.forced = call.task;
      return;
    case CallKind::kDelay:
      return Delay(call.ticks);
    case CallKind::kGive:
      return Give(call.object);
    case CallKind::kUnlockMutex:
      return UnlockMutex(call.object);
    case CallKind::kLockScheduler:
      state_.locked_by = running_;
      return;
    case CallKind::kUnlockScheduler:
      state_.locked_by = kNoTask;
      if (policy_.unlock_reschedules != Policy::Maybe::kYes) {
        state_.stale = std::max(state_.stale, Stale::kUntilTick);
      }
      return;
    default:
      return;
  }
}

void Rules::Tick() {
  int due = 0;
  for (AbstractTask& task : state_.tasks) {
    if (task.ticks_left == kForever || task.ticks_left == 0) continue;
    due += --task.ticks_left == 0 && task.status == kWaiting;
  }
  if (state_.locked_by == kNoTask && state_.stale == Stale::kUntilTick) state_.stale = Stale::kNo;
  if (policy_.slice_ticks == 0 || running_ == kNoTask || state_[running_].status != kReady) return;
  AbstractTask& task = state_[running_];
  const bool exact = policy_.slice == Policy::Slice::kExact;
  if (exact && (!task.slice_unsure || policy_.slice_ticks == 1)) {
    if (++task.slice_used >= policy_.slice_ticks) Rotate(running_);
    return;
  }
  // All that is known is that the slice ends after so many ticks with a rival. Without one it may
  // have ended unseen. A tick that wakes a task need not be charged to this one.
  if (!HasReadyEqual(running_)) {
    task.slice_used = 0;
    return;
  }
  if (due == 0) ++task.slice_used;
  if (task.slice_used < policy_.slice_ticks && choices_.Choose(2) == 0) return;
  Rotate(running_);
  // The task whose turn it now is may get a whole slice, whatever was left of its last.
  for (AbstractTask& other : state_.tasks) {
    if (exact || other.status != kReady || other.urgency.high < task.urgency.low) continue;
    other.slice_used = 0;
  }
}

}  // namespace ctxfuzz
