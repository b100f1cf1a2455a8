// The abstract scheduler on several cores. Its objects must behave as in some order of the atomic
// steps that overlapped, and placement.h has the rule for who runs.
#include "oracle/scheduler/explain.h"
#include "oracle/scheduler/objects/operation_rule.h"
#include "oracle/scheduler/scheduler.h"
#include "oracle/scheduler/state/known_bugs.h"

namespace ctxfuzz {
namespace {

// Whether an affinity can have had another core asked to yield in place of the one that the rival
// needs. `before` has the tasks that ran at the last rest.
bool MayHaveAskedWrongCore(const State& state, std::span<const TaskId> running, TaskSet before,
                           const Misplacement& found, bool one_priority) {
  bool kept_back = false;
  bool core_taken = false;
  TaskSet displaced = before & state.ready;
  for (size_t i = 0; i < running.size(); ++i) {
    const auto core = static_cast<Core>(i);
    const TaskId id = running[i];
    kept_back |= !state.MayUse(found.rival, core);
    if (id == kNoTask) continue;
    displaced &= ~Bit(id);
    // One that is kept off some core may also push another task onto the rival's.
    const bool arrived = (before & Bit(id)) == 0;
    const bool rival_ran = (before & Bit(found.rival)) != 0;
    for (size_t other = 0; other < running.size(); ++other)
      kept_back |= arrived && rival_ran && !state.MayUse(id, static_cast<Core>(other));
    core_taken |= core != found.core && state.MayUse(found.rival, core) &&
                  state.MayUse(id, found.core) && (arrived || rival_ran);
  }
  return kept_back && (core_taken || (one_priority && (displaced & ~Bit(found.rival)) != 0));
}

// Marks a state in which a ready task is left waiting as one of the waived bugs would leave it.
void NoteMissedYield(State& state, std::span<const TaskId> running, TaskSet before, bool called,
                     const Policy& policy) {
  const std::optional<Misplacement> found = FindMisplacement(state, running, policy);
  if (!found || found->rule != Misplacement::Rule::kOutranked) return;
  if (policy.Waives(KnownBug::kAffinityMissesYield) &&
      MayHaveAskedWrongCore(state, running, before, *found, policy.one_priority)) {
    state.stale = Stale::kByAffinity;
  } else if (policy.Waives(KnownBug::kIdleCoreKeepsYield) && policy.one_priority && called) {
    state.stale = std::max(state.stale, Stale::kUntilTick);
  }
}

}  // namespace

// The event keeps the call that this one replaces, so that they can be played again in order.
void Scheduler::BeginAmongCores(TaskId id, const Call& call) {
  const Call before = std::exchange(calls_.of_tasks[Index(id)], call);
  events_.push_back({.kind = Event::Kind::kBegin, .call = before, .task = id});
}

void Scheduler::ReturnAmongCores(TaskId id, CallResult result) {
  if (OperationOf(calls()[Index(id)].code).workload) return;
  events_.push_back({.kind = Event::Kind::kReturn, .task = id, .result = result});
}

void Scheduler::DispatchAmongCores(TaskId id) {
  events_.push_back({.kind = Event::Kind::kDispatch, .task = id});
}

// A task that another has just ended may still be on its way out of the kernel.
std::optional<ScheduleError> Scheduler::CheckReturn(const Event& event) {
  const TaskId id = event.task;
  if (!Keep([&](const State& state) {
        return state[id].phase == Phase::kDone && state[id].status != TaskStatus::kWaiting;
      }))
    return ExplainNotReady(states_[0], calls(), id);
  if (!Keep([&](const State& state) {
        return state[id].status == TaskStatus::kDormant || Agree(state[id].result, event.result);
      }))
    return ExplainWrongResult(calls()[Index(id)], id, event.result, states_[0][id].result);
  for (State& state : states_) state[id].result = {};
  return std::nullopt;
}

// Steps are tried only when something shows that they have been taken. Any task that has had a core
// since the last rest may take them.
std::optional<ScheduleError> Scheduler::SettleCores() {
  using enum Event::Kind;
  int overlapping = 0;
  for (auto event = events_.rbegin(); event != events_.rend(); ++event) {
    if (event->kind == kBegin) std::swap(event->call, calls_.of_tasks[Index(event->task)]);
    overlapping += event->kind == kInterrupt ? 2 : event->kind == kBegin ? 1 : 0;
  }
  std::optional<ScheduleError> error;
  TaskSet may_step = on_cores_;
  for (const Event& event : events_) {
    if (event.kind == kBegin) calls_.of_tasks[Index(event.task)] = event.call;
    if (error || gave_up_) continue;
    calls_.racy = true;
    if (event.kind == kInterrupt) {
      Apply(event);
    } else if (event.kind == kHandlerReturn) {
      const Operation& operation = OperationOf(calls_.of_handlers[event.number].call.code);
      if (operation.Is(kByTimerTask) || policy_->handler_gives_late != Policy::Maybe::kNo) continue;
      RunInEveryOrder(may_step);
      Keep([&](const State& state) { return (state.pending >> event.number & 1) == 0; });
    } else if (event.kind == kDispatch) {
      may_step |= Bit(event.task);
    } else if (event.kind == kReturn) {
      RunInEveryOrder(may_step |= Bit(event.task));
      if (!gave_up_) error = CheckReturn(event);
    } else if (!OperationOf(event.call.code).workload) {
      const auto exists = [&](const State& state) {
        return state[event.task].status != TaskStatus::kDormant;
      };
      // The call that creates it need not have returned.
      if (!std::ranges::all_of(states_, exists)) {
        RunInEveryOrder(may_step);
        Keep(exists);
      }
      for (State& state : states_) {
        if (exists(state)) state[event.task].phase = Phase::kStart;
      }
      on_cores_ &= ~Bit(event.task);
      // A yield that was put off may come first.
      const auto may_yield = [&](const State& state) { return state[event.task].behind_equals; };
      // A task that runs alone may take the caller's core at any point of the call.
      const auto may_be_displaced = [&](const State& state) {
        return policy_->unpreemptible_runs_alone &&
               std::ranges::any_of(state.queued(),
                                   [&](TaskId id) { return state[id].unpreemptible; });
      };
      calls_.racy = overlapping > 1 || std::ranges::any_of(states_, may_yield) ||
                    std::ranges::any_of(states_, may_be_displaced) ||
                    RuleOf(event.call.code).preemptible;
      if (!calls_.racy) RunAlone(event.task);
    }
  }
  events_.clear();
  calls_.racy = true;
  if (!error) {
    RunInEveryOrder(may_step);
    Keep([&](const State& state) { return AtRest(state); });
  }
  for (const State& state : states_) waived_ |= state.waived & kCorruptingBugs;
  gave_up_ |= (waived_ & kCorruptingBugs) != 0;
  return gave_up_ ? std::nullopt : error;
}

// The known bug that explains it, if that is waived, or none if the policy leaves it open.
std::optional<KnownBugSet> Scheduler::Excuse(const State& state, std::span<const TaskId> running,
                                             const Misplacement& found) const {
  const auto waived = [&](KnownBug bug) { return policy_->waivers & Bit(bug); };
  if (found.rule == Misplacement::Rule::kPreempted && state[found.rival].behind_equals)
    return waived(KnownBug::kSliceEndsWhileUnpreemptible);
  if (found.rule < Misplacement::Rule::kOnePriority) return std::nullopt;
  if (state.stale == Stale::kByAffinity) return waived(KnownBug::kAffinityMissesYield);
  if (state.stale == Stale::kUntilSwitch) return waived(KnownBug::kReleaseMissesReschedule);
  if (state.stale == Stale::kUntilTick && found.running == kNoTask)
    return waived(KnownBug::kIdleCoreKeepsYield);
  if (waived(KnownBug::kAffinityMissesYield) == 0) return std::nullopt;
  // A core that the rival may use has just gone to a task that has less choice.
  for (size_t i = 0; i < running.size(); ++i) {
    const TaskId id = running[i];
    if (id != kNoTask && (on_cores_ & Bit(id)) == 0 && !state.MayUse(id, found.core) &&
        state.MayUse(found.rival, static_cast<Core>(i)))
      return waived(KnownBug::kAffinityMissesYield);
  }
  return std::nullopt;
}

std::optional<ScheduleError> Scheduler::CheckPlacement(std::span<const TaskId> running) {
  const auto find = [&](const State& state) { return FindMisplacement(state, running, *policy_); };
  if (!Keep([&](const State& state) {
        const std::optional<Misplacement> found = find(state);
        return !found || Excuse(state, running, *found);
      })) {
    // The state that comes nearest to what happened tells it best.
    std::ranges::stable_sort(states_, std::greater(),
                             [&](const State& state) { return find(state)->rule; });
    return ExplainMisplacement(states_[0], calls(), *find(states_[0]));
  }
  for (State& state : states_) {
    state.turn_over = false;
    if (policy_->waivers == 0 && state.stale == Stale::kNo) continue;
    if (const std::optional<Misplacement> found = find(state)) {
      const KnownBugSet bug = *Excuse(state, running, *found);
      state.waived |= bug;
      if (bug == Bit(KnownBug::kAffinityMissesYield)) state.stale = Stale::kByAffinity;
    } else if (state.stale != Stale::kNo && !FindMisplacement(state, running, *policy_, true)) {
      state.stale = Stale::kNo;
    }
  }
  return std::nullopt;
}

std::optional<ScheduleError> Scheduler::RestOfCores(std::span<const TaskId> running) {
  const TaskSet before = on_cores_;
  const bool called = std::ranges::any_of(events_, [](const Event& event) {
    return event.kind == Event::Kind::kBegin ||
           (event.kind == Event::Kind::kInterrupt && event.call.code != Opcode::kTick);
  });
  if (auto error = SettleCores(); error || gave_up_) return error;
  if (auto error = CheckHandlers()) return error;
  if (policy_->waivers != 0) {
    for (State& state : states_) NoteMissedYield(state, running, before, called, *policy_);
  }
  if (auto error = CheckPlacement(running)) return error;
  on_cores_ = 0;
  for (const TaskId id : running) on_cores_ |= id != kNoTask ? Bit(id) : 0;
  NoteWaivers();
  DropDuplicates();
  return std::nullopt;
}

}  // namespace ctxfuzz
