#include "oracle/scheduler/scheduler.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "oracle/scheduler/explain.h"

namespace ctxfuzz {
namespace {

using enum TaskStatus;

TaskSet DueTasks(const State& state) {
  TaskSet due = 0;
  for (TaskSet rest = state.waiting; rest != 0; rest &= rest - 1) {
    due |= state[First(rest)].ticks_left == 0 ? Bit(First(rest)) : 0;
  }
  return due;
}

bool HasStep(const State& state, TaskId id) {
  return id != kNoTask && state[id].status == kReady && state[id].phase != Phase::kDone;
}

// Forgets the order of the ready tasks. Sorting them lets states that differ only in it merge.
void BlurOrder(State& state) {
  TaskId* const begin = state.order.data();
  TaskId* place = std::remove_if(begin, begin + state.order_size,
                                 [&](TaskId id) { return state[id].status == kReady; });
  for (TaskSet rest = state.ready; rest != 0; rest &= rest - 1) {
    *place++ = First(rest);
    state[First(rest)].may_lead = true;
  }
}

bool SurelyMostUrgent(const State& state, TaskId id) {
  for (TaskSet rest = state.ready & ~Bit(id); rest != 0; rest &= rest - 1) {
    if (state[First(rest)].urgency.high > state[id].urgency.low) return false;
  }
  return true;
}

void BlurSlices(State& state) {
  for (AbstractTask& task : state.tasks) {
    task.slice_used = 0;
    task.slice_unsure = task.status != kDormant;
  }
}

}  // namespace

Scheduler::Scheduler(Policy policy, Urgency first) : policy_(std::move(policy)) { Reset(first); }

void Scheduler::Reset(Urgency first) {
  states_.assign(1, State{});
  calls_ = {};
  events_.clear();
  running_ = last_dispatched_ = TaskId{0};
  in_kernel_ = disturbed_ = 0;
  racy_ = selected_ = lock_broken_ = interrupted_under_lock_ = gave_up_ = false;
  Choices choices;
  Rules(policy_, calls_, kNoTask, states_[0], choices).Create(running_, first);
}

void Scheduler::Begin(const Call& call) {
  calls_[Index(running_)] = call;
  if (call.kind == CallKind::kWork) return;
  in_kernel_ |= Bit(running_);
  events_.push_back({Event::Kind::kBegin, call});
  if (call.kind == CallKind::kUnlockScheduler)
    racy_ = std::exchange(interrupted_under_lock_, false);
}

void Scheduler::Interrupt(const Call& call) {
  racy_ |= !events_.empty();
  interrupted_under_lock_ |= states_[0].locked_by != kNoTask;
  events_.push_back({Event::Kind::kInterrupt, call});
}

void Scheduler::Dispatch(TaskId id) {
  if (id == last_dispatched_) return;
  last_dispatched_ = id;
  racy_ |= id != kNoTask && (disturbed_ & Bit(id)) != 0;
  events_.push_back({Event::Kind::kDispatch, {.task = id}});
}

// Runs `action` on states_[index], once for each series of choices that it makes.
template <typename Action>
void Scheduler::Fork(size_t index, Action action) {
  const State original = states_[index];
  Choices choices;
  Rules first(policy_, calls_, running_, states_[index], choices);
  action(first, states_[index]);
  while (choices.Next()) {
    State state = original;
    Rules rules(policy_, calls_, running_, state, choices);
    action(rules, state);
    gave_up_ |= states_.size() >= kMaxStates;
    if (!gave_up_ && std::ranges::find(states_, state) == states_.end()) states_.push_back(state);
  }
}

// The same in a race, where each state on the way is kept, and there may be hundreds.
template <typename Action>
void Scheduler::Branch(size_t index, Action action) {
  Choices choices;
  do {
    gave_up_ |= states_.size() >= kMaxStates;
    if (gave_up_) return;
    State& state = states_.emplace_back(states_[index]);
    Rules rules(policy_, calls_, running_, state, choices);
    action(rules, state);
    BlurOrder(state);
    BlurSlices(state);
    if (!index_.Add(states_, states_.size() - 1)) states_.pop_back();
  } while (choices.Next());
}

// Leaves the states as they are if none would be left.
template <typename Predicate>
bool Scheduler::Keep(Predicate predicate) {
  if (states_.size() == 1) return predicate(states_[0]);
  if (std::ranges::none_of(states_, predicate)) return false;
  std::erase_if(states_, std::not_fn(predicate));
  return true;
}

void Scheduler::DropDuplicates() {
  if (states_.size() == 1) return;
  index_.Clear();
  size_t kept = 0;
  for (size_t i = 0; i < states_.size(); ++i) {
    if (kept != i) states_[kept] = states_[i];
    kept += index_.Add(states_, kept);
  }
  states_.resize(kept);
}

bool Scheduler::AtRest(const State& state) const {
  const bool may_defer =
      state.locked_by != kNoTask && policy_.lock_defers_ticks != Policy::Maybe::kNo;
  return (state.pending_ticks == 0 || may_defer) && state.pending_resumes == 0 &&
         state.pending_gives == decltype(state.pending_gives){} && DueTasks(state) == 0;
}

// With nothing to race against, there is one order: what handlers asked, then the task's own steps.
bool Scheduler::StepToRest(size_t index) {
  const State& now = states_[index];
  if (const TaskSet due = DueTasks(now); due != 0) {
    Fork(index, [&](Rules& rules, State& state) {
      const bool rotated = running_ != kNoTask && policy_.slice_ticks != 0 &&
                           state[running_].status == kReady && state[running_].slice_used == 0;
      const TaskId id = rules.PickDue(due);
      rules.Expire(id);
      // Neither the order of one tick's wake-ups is fixed, nor whether a slice ends before them.
      if (rotated && state[id].status == kReady) state[id].may_lead = true;
    });
    woke_several_ |= !std::has_single_bit(due);
    return true;
  }
  if (now.pending_ticks != 0 &&
      (now.locked_by == kNoTask || policy_.lock_defers_ticks != Policy::Maybe::kYes)) {
    Fork(index, [](Rules& rules, State& state) { --state.pending_ticks, rules.Tick(); });
    return true;
  }
  if (!HasStep(now, running_)) return false;
  Fork(index, [](Rules& rules, State&) { rules.Step(); });
  return true;
}

void Scheduler::RunToRest() {
  for (size_t i = 0; i < states_.size(); ++i) {
    while (StepToRest(i)) {
    }
  }
}

void Scheduler::RunInEveryOrder() {
  DropDuplicates();
  if (states_.size() == 1) index_.Clear(), index_.Add(states_, 0);
  states_.reserve(kMaxStates);  // So that `now` stays where it is.
  for (size_t i = 0; i < states_.size() && !gave_up_; ++i) {
    const State& now = states_[i];
    const TaskSet due = DueTasks(now);
    for (TaskSet rest = due; rest != 0; rest &= rest - 1) {
      Branch(i, [&](Rules& rules, State&) { rules.Expire(First(rest)); });
    }
    if (now.pending_ticks != 0 && due == 0 &&
        (now.locked_by == kNoTask || policy_.lock_defers_ticks != Policy::Maybe::kYes)) {
      Branch(i, [](Rules& rules, State& state) { --state.pending_ticks, rules.Tick(); });
    }
    for (int semaphore = 0; semaphore < kSemaphores; ++semaphore) {
      if (now.pending_gives[semaphore] == 0) continue;
      Branch(i, [&](Rules& rules, State& state) {
        --state.pending_gives[semaphore], rules.Give(semaphore);
      });
    }
    for (TaskSet rest = now.pending_resumes; rest != 0; rest &= rest - 1) {
      Branch(i, [&](Rules& rules, State& state) {
        state.pending_resumes &= ~Bit(First(rest)), rules.Resume(First(rest));
      });
    }
    if (due == 0 && HasStep(now, running_)) Branch(i, [](Rules& rules, State&) { rules.Step(); });
  }
}

void Scheduler::Apply(const Event& event) {
  const Call& call = event.call;
  if (event.kind == Event::Kind::kDispatch) {
    if (racy_ && running_ != kNoTask) disturbed_ |= in_kernel_ & Bit(running_);
    if (call.task != kNoTask) {
      lock_broken_ |= !Keep([&](const State& state) {
        return state.locked_by == kNoTask || state.locked_by == call.task;
      });
    }
  }
  for (size_t i = 0, count = states_.size(); i < count; ++i) {
    State& state = states_[i];
    if (event.kind == Event::Kind::kBegin) {
      state[running_].phase = Phase::kStart;
    } else if (event.kind == Event::Kind::kDispatch) {
      Choices none;
      if (running_ != kNoTask && !racy_) Rules(policy_, calls_, running_, state, none).Leave();
    } else if (call.kind == CallKind::kTick) {
      ++state.pending_ticks;
    } else if (call.kind == CallKind::kGive) {
      if (racy_) ++state.pending_gives[call.object];
      if (!racy_) Fork(i, [&](Rules& rules, State&) { rules.Give(call.object); });
    } else {
      if (racy_) state.pending_resumes |= Bit(call.task);
      if (!racy_) Fork(i, [&](Rules& rules, State&) { rules.Resume(call.task); });
    }
  }
  selected_ |= event.kind == Event::Kind::kDispatch || call.kind == CallKind::kYield;
  if (event.kind == Event::Kind::kDispatch) running_ = call.task;
}

// Only now is it known whether anything raced.
void Scheduler::Settle() {
  for (const Event& event : events_) {
    Apply(event);
    racy_ ? RunInEveryOrder() : RunToRest();
    if (std::exchange(woke_several_, false) || racy_) std::ranges::for_each(states_, BlurOrder);
  }
  if (racy_) {
    std::ranges::for_each(states_, BlurSlices);
    interrupted_under_lock_ |=
        std::ranges::any_of(states_, [](const State& state) { return state.locked_by != kNoTask; });
    Keep([&](const State& state) { return AtRest(state); });
  }
  events_.clear();
}

bool Scheduler::ResultAgrees(const State& state, TaskId id, bool succeeded) const {
  const Call& call = calls_[Index(id)];
  switch ((in_kernel_ & Bit(id)) != 0 ? call.kind : CallKind::kWork) {
    case CallKind::kDelay:
      return call.ticks != 0 || policy_.delay_of_zero != Policy::DelayOfZero::kFails || !succeeded;
    case CallKind::kCreate:
    case CallKind::kTake:
    case CallKind::kGive:
    case CallKind::kLockMutex:
    case CallKind::kUnlockMutex:
      return state[id].succeeded == succeeded;
    default:
      return true;
  }
}

// Seeing a task run settles some doubts.
void Scheduler::NoteRunning(State& state, TaskId id) const {
  AbstractTask& task = state[id];
  task.succeeded = false;
  if (state.locked_by != kNoTask || state.forced != kNoTask) return;
  if (state.stale != Stale::kNo) {
    BlurOrder(state);
    BlurSlices(state);
    if (!SurelyMostUrgent(state, id)) return;
    state.stale = Stale::kNo;
  }
  if (!task.may_lead) return;
  if (policy_.priority_change == Policy::PriorityChange::kGoesLast || (selected_ && !racy_)) {
    task.may_lead = false;
    TaskId* const place = std::ranges::find(state.order, id);
    std::rotate(state.order.data(), place, place + 1);
  }
}

std::optional<ScheduleError> Scheduler::Return(TaskId id, bool succeeded) {
  Dispatch(id);
  if (gave_up_) return std::nullopt;
  Settle();
  if (gave_up_) return std::nullopt;
  if (lock_broken_) return ExplainBrokenLock(states_[0]);
  const auto done = [&](const State& state) {
    return state[id].status == kReady && state[id].phase == Phase::kDone;
  };
  if (!Keep(done)) return ExplainNotReady(states_[0], calls_, id);
  if (!Keep([&](const State& state) { return ResultAgrees(state, id, succeeded); })) {
    return ExplainWrongResult(calls_[Index(id)], id, succeeded);
  }
  const bool ties_open = policy_.ties == Policy::Ties::kOpen;
  const bool may_go_on = !policy_.preempts && (racy_ || !selected_);
  const auto rightful = [&](const State& state) {
    return MayRun(state, id, ties_open) || may_go_on ||
           (state.stale != Stale::kNo && state.locked_by == kNoTask);
  };
  if (!Keep(rightful)) return ExplainWrongTask(states_[0], id, ties_open);
  for (State& state : states_) NoteRunning(state, id);
  DropDuplicates();
  in_kernel_ &= ~Bit(id);
  disturbed_ &= ~Bit(id);
  racy_ = selected_ = false;
  return std::nullopt;
}

std::optional<ScheduleError> Scheduler::Idle() {
  Dispatch(kNoTask);
  if (gave_up_) return std::nullopt;
  Settle();
  if (gave_up_) return std::nullopt;
  if (!Keep([](const State& state) { return state.ready == 0; })) {
    return ExplainIdle(states_[0], calls_);
  }
  for (State& state : states_) state.stale = Stale::kNo;
  DropDuplicates();
  racy_ = selected_ = false;
  return std::nullopt;
}

}  // namespace ctxfuzz
