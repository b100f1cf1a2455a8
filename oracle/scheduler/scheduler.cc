#include "oracle/scheduler/scheduler.h"

#include <algorithm>
#include <utility>

#include "oracle/scheduler/explain.h"
#include "oracle/scheduler/objects/operation_rule.h"
#include "oracle/scheduler/state/known_bugs.h"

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

void ApplyTick(Rules& rules, State& state) {
  --state.pending_ticks;
  RuleOf(Opcode::kTick).apply(rules, {Opcode::kTick});
}

// kTimers if there is none.
int OwedTimer(const State& state) {
  int timer = 0;
  while (timer < kTimers && state.timers[timer].owed == 0) ++timer;
  return timer;
}

bool HasStep(const State& state, TaskId id) {
  return id != kNoTask && state[id].status == kReady && state[id].phase != Phase::kDone;
}

// A task that another core has suspended may be masked, on its way into the kernel. That call may
// still take effect, as long as the task stays suspended.
void StepAmongCores(Rules& rules, State& state) {
  const TaskId id = rules.running;
  if (state[id].status == kReady) return rules.Step();
  rules.MakeReady(id);
  rules.Step();
  if (state[id].status != kReady || rules.CallOf(id).code == Opcode::kYield)
    state.waived |= rules.policy.waivers & Bit(KnownBug::kStoppedTaskWaits);
  if (rules.CallOf(id) != Call{Opcode::kResume, id})
    RuleOf(Opcode::kSuspend).apply(rules, {Opcode::kSuspend, id});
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

// Whether `next` would take the processor from an equal that has not given it up.
bool TakesTurn(const State& state, TaskId running, TaskId next) {
  return state[running].status == kReady && state[next].status == kReady && !state.turn_over &&
         state.stale == Stale::kNo && state[next].urgency.high == state[running].urgency.low &&
         state[next].urgency.low == state[running].urgency.high;
}

void BlurSlices(State& state) {
  for (AbstractTask& task : state.tasks) {
    task.slice_used = 0;
    task.slice_unsure = task.status != kDormant;
  }
}

}  // namespace

Scheduler::Scheduler(const Policy& policy, Urgency first) : policy_(&policy), states_(1) {
  Choices choices;
  const CallsInProgress none = {.running = kNoTask};
  Rules rules(policy, none, states_[0], choices);
  RuleOf(Opcode::kCreate).apply(rules, {Opcode::kCreate, TaskId{0}, first});
  if (policy.cores > 1) calls_.running = kNoTask;
}

void Scheduler::SetTime(uint32_t ticks) {
  for (State& state : states_) state.now = ticks;
}

void Scheduler::Begin(const Call& call) {
  calls_.of_tasks[Index(calls_.running)] = call;
  if (OperationOf(call.code).workload) return;
  in_kernel_ |= Bit(calls_.running);
  events_.push_back({Event::Kind::kBegin, call});
  if (call.code == Opcode::kUnlockScheduler)
    calls_.racy = std::exchange(interrupted_under_lock_, false);
  if (call.code == Opcode::kCreate) {
    // The last task of that id may have ended in the middle of a call.
    calls_.of_tasks[Index(call.task)] = {};
    in_kernel_ &= ~Bit(call.task);
    disturbed_ &= ~Bit(call.task);
  }
  if (RuleOf(call.code).preemptible) {
    Choices none;
    calls_.racy |= std::ranges::any_of(states_, [&](State& state) {
      return Rules(*policy_, calls_, state, none).Waiters(WaitListOf(call)) != 0;
    });
  }
}

int Scheduler::Interrupt(const Call& call) {
  // A callback that calls nothing only follows from a tick.
  calls_.racy |= !events_.empty() && call.code != Opcode::kTimerCallback;
  interrupted_under_lock_ |= states_[0].locked_by != kNoTask;
  const uint8_t number = calls_.handler_count;
  gave_up_ |= number == calls_.of_handlers.size();
  if (gave_up_) return 0;
  if (call.code != Opcode::kTick) calls_.of_handlers[calls_.handler_count++] = {call};
  events_.push_back({Event::Kind::kInterrupt, call, number});
  return number;
}

void Scheduler::HandlerReturn(int number, CallResult result) {
  calls_.of_handlers[number].result = result;
  if (policy_->cores > 1)
    events_.push_back({Event::Kind::kHandlerReturn, {}, static_cast<uint8_t>(number)});
}

void Scheduler::Dispatch(TaskId id) {
  if (id == last_dispatched_) return;
  last_dispatched_ = id;
  calls_.racy |= id != kNoTask && (disturbed_ & Bit(id)) != 0;
  events_.push_back({Event::Kind::kDispatch, {.task = id}});
}

// Runs `action` on states_[index], once for each series of choices that it makes.
template <typename Action>
void Scheduler::Fork(size_t index, Action action) {
  const State original = states_[index];
  Choices choices;
  Rules first(*policy_, calls_, states_[index], choices);
  action(first, states_[index]);
  while (!gave_up_ && choices.Next()) {
    State state = original;
    Rules rules(*policy_, calls_, state, choices);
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
    Rules rules(*policy_, calls_, state, choices);
    action(rules, state);
    BlurOrder(state);
    BlurSlices(state);
    if (!index_.Add(states_, states_.size() - 1)) states_.pop_back();
  } while (choices.Next());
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
      state.locked_by != kNoTask && policy_->lock_defers_ticks != Policy::Maybe::kNo;
  return (state.pending_ticks == 0 || may_defer) && state.pending == 0 && state.unserved == 0 &&
         DueTasks(state) == 0;
}

// With nothing to race against, there is one order: what handlers asked, then the task's own steps.
bool Scheduler::StepToRest(size_t index) {
  const State& now = states_[index];
  if (const TaskSet due = DueTasks(now); due != 0) {
    Fork(index, [&](Rules& rules, State& state) {
      const bool rotated = calls_.running != kNoTask && policy_->slice_ticks != 0 &&
                           state[calls_.running].status == kReady &&
                           state[calls_.running].slice_used == 0;
      const TaskId id = rules.PickDue(due);
      rules.Expire(id);
      // Neither the order of one tick's wake-ups is fixed, nor whether a slice ends before them.
      if (rotated && state[id].status == kReady) state[id].may_lead = true;
    });
    woke_several_ |= !std::has_single_bit(due);
    return true;
  }
  if (now.pending_ticks != 0 &&
      (now.locked_by == kNoTask || policy_->lock_defers_ticks != Policy::Maybe::kYes)) {
    Fork(index, ApplyTick);
    return true;
  }
  if (!HasStep(now, calls_.running)) return false;
  Fork(index, [](Rules& rules, State&) { rules.Step(); });
  return true;
}

void Scheduler::RunToRest() {
  for (size_t i = 0; i < states_.size(); ++i) {
    while (StepToRest(i)) {
    }
  }
}

void Scheduler::RunAlone(TaskId id) {
  calls_.running = id;
  RunToRest();
  calls_.running = kNoTask;
  std::ranges::for_each(states_, BlurOrder);
}

void Scheduler::RunInEveryOrder(TaskSet others) {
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
        (now.locked_by == kNoTask || policy_->lock_defers_ticks != Policy::Maybe::kYes)) {
      Branch(i, ApplyTick);
    }
    for (unsigned rest = now.pending; rest != 0; rest &= rest - 1) {
      const int number = std::countr_zero(rest);
      // Of two that are alike, it makes no difference which goes first, unless each has a core:
      // then the later may return while the earlier still waits for a lock.
      const auto& handlers = calls_.of_handlers;
      bool repeats = false;
      for (unsigned before = now.pending ^ rest; before != 0; before &= before - 1) {
        repeats |= handlers[std::countr_zero(before)] == handlers[number];
      }
      if (!repeats || policy_->cores > 1)
        Branch(i, [&](Rules& rules, State&) { rules.ApplyHandlerCall(number); });
    }
    for (uint32_t rest = now.unserved; rest != 0; rest &= rest - 1) {
      Branch(i, [&](Rules& rules, State&) { rules.Serve(std::countr_zero(rest)); });
    }
    if (due == 0 && HasStep(now, calls_.running))
      Branch(i, [](Rules& rules, State&) { rules.Step(); });
    // A kernel's timer task may end waits one by one, while the other cores go on.
    for (TaskSet rest = others & ~now.waiting; rest != 0; rest &= rest - 1) {
      if (now[First(rest)].phase == Phase::kDone) continue;
      calls_.running = First(rest);
      Branch(i, StepAmongCores);
      calls_.running = kNoTask;
    }
  }
}

void Scheduler::Apply(const Event& event) {
  const Call& call = event.call;
  if (event.kind == Event::Kind::kDispatch) {
    // A kernel's timer task does the rest of such a call.
    if (calls_.racy && call.task == kNoTask && calls_.running != kNoTask &&
        (in_kernel_ & Bit(calls_.running)) != 0 &&
        OperationOf(calls()[Index(calls_.running)].code).object == ObjectKind::kTimer) {
      return;
    }
    if (calls_.racy && calls_.running != kNoTask) disturbed_ |= in_kernel_ & Bit(calls_.running);
    if (call.task != kNoTask) {
      lock_broken_ |= !Keep([&](const State& state) {
        return state.locked_by == kNoTask || state.locked_by == call.task;
      });
    }
    // Where nothing preempts it, the task goes on whoever the rest of its call wakes.
    selected_rightly_ =
        !policy_->preempts && !calls_.racy && call.task != kNoTask && Keep([&](const State& state) {
          return MayRun(state, call.task, policy_->ties == Policy::Ties::kOpen);
        });
    const bool keeps_turn = policy_->equal_preempts == Policy::Maybe::kNo &&
                            policy_->slice_ticks == 0 && policy_->ties != Policy::Ties::kKeepsPlace;
    if (keeps_turn && !calls_.racy && call.task != kNoTask && calls_.running != kNoTask &&
        !Keep([&](const State& state) { return !TakesTurn(state, calls_.running, call.task); })) {
      preempted_by_equal_ = calls_.running;
    }
  }
  for (size_t i = 0, count = states_.size(); i < count; ++i) {
    State& state = states_[i];
    if (event.kind == Event::Kind::kBegin) {
      state[calls_.running].phase = Phase::kStart;
    } else if (event.kind == Event::Kind::kDispatch) {
      Choices none;
      if (calls_.running != kNoTask && !calls_.racy) Rules(*policy_, calls_, state, none).Leave();
    } else if (call.code == Opcode::kTick) {
      ++state.pending_ticks;
    } else if (calls_.racy) {
      state.pending |= 1 << event.number;
    } else {
      Fork(i, [&](Rules& rules, State&) { rules.ApplyHandlerCall(event.number); });
    }
  }
  selected_ |= event.kind == Event::Kind::kDispatch || call.code == Opcode::kYield;
  if (event.kind == Event::Kind::kDispatch) calls_.running = call.task;
}

// Only now is it known whether anything raced.
void Scheduler::Settle() {
  for (const Event& event : events_) {
    Apply(event);
    calls_.racy ? RunInEveryOrder() : RunToRest();
    if (std::exchange(woke_several_, false) || calls_.racy)
      std::ranges::for_each(states_, BlurOrder);
  }
  if (calls_.racy) {
    std::ranges::for_each(states_, BlurSlices);
    interrupted_under_lock_ |=
        std::ranges::any_of(states_, [](const State& state) { return state.locked_by != kNoTask; });
    Keep([&](const State& state) { return AtRest(state); });
  }
  if ((policy_->waivers & kCorruptingBugs) != 0) {
    for (const State& state : states_) waived_ |= state.waived & kCorruptingBugs;
    gave_up_ |= (waived_ & kCorruptingBugs) != 0;
  }
  events_.clear();
}

KnownBugSet Scheduler::Corruption() const {
  if ((policy_->waivers & kCorruptingBugs) == 0 || gave_up_) return 0;
  Scheduler settled = *this;
  if (policy_->cores > 1) {
    settled.SettleCores();
  } else {
    settled.Settle();
  }
  return settled.waived_ & kCorruptingBugs;
}

std::optional<ScheduleError> Scheduler::CheckHandlers() {
  if (std::exchange(calls_.handler_count, 0) != 0 &&
      !Keep([](const State& state) { return state.wrong_handler_results == 0; })) {
    const auto& [call, result] =
        calls_.of_handlers[std::countr_zero(states_[0].wrong_handler_results)];
    return ExplainWrongResult(call, kNoTask, result, std::nullopt);
  }
  if (!Keep([](const State& state) { return OwedTimer(state) == kTimers; }))
    return ExplainMissedCallback(OwedTimer(states_[0]));
  return std::nullopt;
}

// A bug counts once no state does without it. A state with a bug goes if it has a twin without.
void Scheduler::NoteWaivers() {
  KnownBugSet all = ~KnownBugSet{0};
  KnownBugSet any = 0;
  for (const State& state : states_) all &= state.waived, any |= state.waived;
  if (any == 0) return;
  waived_ |= all;
  gave_up_ |= (all & kCorruptingBugs) != 0;
  for (State& state : states_) state.waived &= ~all;
  for (State& state : states_) {
    State twin = state;
    twin.waived = 0;
    if (state.waived != 0 && std::ranges::find(states_, twin) != states_.end()) state = twin;
  }
}

// Seeing a task run settles some doubts.
void Scheduler::NoteRunning(State& state, TaskId id) const {
  AbstractTask& task = state[id];
  task.result = {};
  state.turn_over = false;
  if (state.locked_by != kNoTask || state.forced != kNoTask) return;
  if (state.stale != Stale::kNo) {
    BlurOrder(state);
    BlurSlices(state);
    if (!MayRun(state, id, true)) {
      state.waived |= policy_->waivers & (state.stale == Stale::kUntilTick
                                              ? Bit(KnownBug::kUnlockMissesReschedule)
                                              : Bit(KnownBug::kReleaseMissesReschedule) |
                                                    Bit(KnownBug::kAbortMissesReschedule));
    }
    if (!SurelyMostUrgent(state, id)) return;
    state.stale = Stale::kNo;
  }
  if (!task.may_lead) return;
  if (policy_->priority_change == Policy::PriorityChange::kGoesLast ||
      (selected_ && !calls_.racy)) {
    task.may_lead = false;
    TaskId* const place = std::ranges::find(state.order, id);
    std::rotate(state.order.data(), place, place + 1);
  }
}

std::optional<ScheduleError> Scheduler::Return(TaskId id, CallResult result) {
  Dispatch(id);
  if (gave_up_) return std::nullopt;
  Settle();
  if (gave_up_) return std::nullopt;
  if (auto error = CheckHandlers()) return error;
  if (lock_broken_) return ExplainBrokenLock(states_[0]);
  const auto done = [&](const State& state) {
    return state[id].status == kReady && state[id].phase == Phase::kDone;
  };
  if (!Keep(done)) return ExplainNotReady(states_[0], calls(), id);
  if ((in_kernel_ & Bit(id)) != 0 &&
      !Keep([&](const State& state) { return Agree(state[id].result, result); })) {
    return ExplainWrongResult(calls()[Index(id)], id, result, states_[0][id].result);
  }
  const bool ties_open = policy_->ties == Policy::Ties::kOpen;
  const bool may_go_on = !policy_->preempts && (calls_.racy || !selected_ || selected_rightly_);
  const auto rightful = [&](const State& state) {
    return MayRun(state, id, ties_open) || may_go_on ||
           (state.stale != Stale::kNo && state.locked_by == kNoTask);
  };
  if (!Keep(rightful)) return ExplainWrongTask(states_[0], id, ties_open);
  if (preempted_by_equal_ != kNoTask) return ExplainEqualPreemption(preempted_by_equal_, id);
  for (State& state : states_) NoteRunning(state, id);
  NoteWaivers();
  DropDuplicates();
  in_kernel_ &= ~Bit(id);
  disturbed_ &= ~Bit(id);
  calls_.racy = selected_ = selected_rightly_ = false;
  return std::nullopt;
}

std::optional<ScheduleError> Scheduler::Idle() {
  Dispatch(kNoTask);
  if (gave_up_) return std::nullopt;
  Settle();
  if (gave_up_) return std::nullopt;
  if (auto error = CheckHandlers()) return error;
  if (!Keep([](const State& state) { return state.ready == 0; })) {
    return ExplainIdle(states_[0], calls());
  }
  for (State& state : states_) {
    state.stale = Stale::kNo;
    state.turn_over = false;
  }
  NoteWaivers();
  DropDuplicates();
  calls_.racy = selected_ = selected_rightly_ = false;
  return std::nullopt;
}

std::optional<ScheduleError> Scheduler::MaySleep(uint32_t ticks) {
  if (Keep([&](const State& state) { return ticks <= TicksToNextDeadline(state).value_or(ticks); }))
    return std::nullopt;
  return ExplainLongSleep(ticks, *TicksToNextDeadline(states_[0]));
}

}  // namespace ctxfuzz
