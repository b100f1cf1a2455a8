#include "fuzz/kernel/run/core_driver.h"

#include <algorithm>

#include "fuzz/kernel/run/idle_driver.h"
#include "oracle/kernel/stops.h"

namespace ctxfuzz {
namespace {

// In instructions. It ends the turn of a core that counts while it spins.
constexpr uint64_t kLongestTurn = 2000;
// A kernel's own tasks, built at -O0, need up to half as many for one piece of work.
constexpr int kTurnsToIdle = 15;
// An idle core that sleeps again sooner has only looked at a lock, which another's SEV made it do.
constexpr uint64_t kShortestWork = 12;
constexpr int kPhasesTried = 64;  // For each core.
constexpr int kWaitsForAPhase = 16;

}  // namespace

void CoreDriver::Reset() {
  line_.clear();
  for (int i = 0; i < run_.guest.cores(); ++i) line_.push_back(static_cast<Core>(i));
  queued_.clear();
  armed_.clear();
  latest_.reset();
  phases_tried_ = waits_ = 0;
}

bool CoreDriver::IsIdle() const {
  const Machine& machine = *run_.machine;
  return run_.guest.scheduler.Holds(machine.pc()) ||
         (run_.state.oracle.running(run_.core()) == kNoTask && !machine.InHandler());
}

uint64_t CoreDriver::AlarmOf(Core core) const {
  const uint64_t now = run_.machine->TimeOf(core);
  uint64_t due = StateOf(core).turn_began + kLongestTurn;
  for (const Armed& armed : armed_) {
    if (armed.core == core) due = std::min(due, armed.time);
  }
  return due - std::min(due, now);
}

bool CoreDriver::HasWork(Core core) const {
  const CoreState& state = StateOf(core);
  const auto is_due = [&](const Armed& armed) {
    return armed.core == core && armed.placed.interrupt && armed.time <= run_.machine->TimeOf(core);
  };
  return state.activity == Activity::kBusy || (state.spins && !state.settled) ||
         run_.machine->Signalled(core) || std::ranges::any_of(armed_, is_due) ||
         (state.activity == Activity::kParked &&
          std::ranges::find(queued_, core, &QueuedStep::core) != queued_.end());
}

void CoreDriver::NoteProgress() {
  for (CoreState& state : run_.state.cores) state.settled = false;
}

void CoreDriver::MoveInLine(Core core, bool to_front) {
  const auto place = std::ranges::find(line_, core);
  to_front ? std::rotate(line_.begin(), place, place + 1)
           : std::rotate(place, place + 1, line_.end());
}

void CoreDriver::GoOnWith(Core core) {
  StateOf(core).turn_began = run_.machine->TimeOf(core);
  run_.machine->SwapTo(core, AlarmOf(core));
}

bool CoreDriver::GoOnWithAnother() {
  MoveInLine(run_.core(), false);
  const auto next =
      std::find_if(line_.begin(), line_.end() - 1, [this](Core core) { return HasWork(core); });
  if (*next != run_.core()) GoOnWith(*next);
  return *next != run_.core();
}

// If the core that it names has nothing to do, the next in line takes over.
bool CoreDriver::SwapAsAsked(const Armed& swap) {
  NoteProgress();
  run_.core_state().activity = Activity::kBusy;
  MoveInLine(swap.swap_to, true);
  if (!GoOnWithAnother()) return false;
  if (!swap.placed.place) return true;
  ++run_.recorder.counts.swaps;
  if (!run_.recorder.keeps_timeline()) return true;
  const uint32_t pc = run_.machine->pc();
  const SourceFrame* const frame =
      run_.options.describes ? &run_.image.FramesAt(pc).back() : nullptr;
  run_.recorder.Log({.kind = TimelineEvent::Kind::kSwap,
                     .step = run_.state.step,
                     .task = run_.state.oracle.running(run_.core()),
                     .text = frame != nullptr ? fmt::format("swap, before {} in {}",
                                                            run_.image.Where(pc), frame->function)
                                              : "",
                     .place = swap.placed.place,
                     .raised = run_.machine->now()});
  return true;
}

void CoreDriver::OnAlarm() {
  Machine& machine = *run_.machine;
  std::optional<Armed> swap;
  std::erase_if(armed_, [&](const Armed& armed) {
    if (armed.core != run_.core() || armed.time > machine.now()) return false;
    if (!armed.placed.interrupt) {
      swap = armed;
    } else if (armed.placed.place || armed.placed.interrupt.line != Line::kTick ||
               interrupts_.TickEnabled()) {
      interrupts_.RaiseIfAllowed(armed.placed);
      // A loop that masks interrupts for part of its lap needs a whole lap to take this one.
      run_.core_state().turn_began = machine.now();
    } else {
      run_.Fail(StoppedTickFailure(run_.booted));
    }
    return true;
  });
  if (swap && SwapAsAsked(*swap)) return;
  if (TurnLength() >= kLongestTurn) EndLongTurn();
  machine.SetAlarm(AlarmOf(run_.core()));
}

// An idle loop that counts never looks the same twice, so it is known by how long it goes on.
void CoreDriver::EndLongTurn() {
  CoreState& own = run_.core_state();
  own.turn_began = run_.machine->now();
  own.idle_laps = IsIdle() && !run_.machine->AnyPending() ? own.idle_laps + 1 : 0;
  if (own.idle_laps > kTurnsToIdle) {
    own.settled = true;
    own.lap = kLongestTurn;
    return Yield(Activity::kIdle, true);
  }
  NoteProgress();
  own.activity = Activity::kBusy;
  GoOnWithAnother();
}

void CoreDriver::OnSpin(uint32_t length, bool again) {
  CoreState& own = run_.core_state();
  // Just woken from WFE, it has yet to look at what it waits for.
  if (own.activity == Activity::kWaiting && !own.spins && TurnLength() < length) return;
  if (!again || TurnLength() > length || own.activity == Activity::kBusy) NoteProgress();
  own.settled = TurnLength() >= length;
  own.lap = length;
  own.turn_began = run_.machine->now();
  // An idle loop may wait for a lock with an interrupt masked, and is not at rest until it takes
  // that.
  Yield(IsIdle() && !run_.machine->AnyPending() ? Activity::kIdle : Activity::kWaiting, true);
}

void CoreDriver::OnRacePoint(uint32_t pc) {
  if (run_.options.swap_points == nullptr || !latest_) return;
  const uint64_t after = run_.machine->now() - latest_began_[Index(run_.core())];
  run_.options.swap_points->push_back({pc, static_cast<uint32_t>(after), *latest_, run_.core()});
}

bool CoreDriver::BeginOwnStep(TaskId task) {
  const auto queued = std::ranges::find(queued_, run_.core(), &QueuedStep::core);
  if (queued == queued_.end()) return false;
  const uint16_t place = queued->place;
  queued_.erase(queued);
  tasks_.BeginStep(task, place);
  latest_ = place;
  for (const Core core : line_) latest_began_[Index(core)] = run_.machine->TimeOf(core);
  const auto arm = [&](Core core, uint64_t after, const PlacedInterrupt& placed, Core swap_to) {
    if (std::max(Index(core), Index(swap_to)) < run_.guest.cores())
      armed_.push_back({core, latest_began_[Index(core)] + after, placed, swap_to});
  };
  const Step& step = run_.sequence->steps[place];
  for (uint8_t i = 0; const Interrupt& interrupt : step.interrupts) {
    if (interrupt) arm(interrupt.core, interrupt.after, {interrupt, Place{place, i}}, Core{});
    ++i;
  }
  for (uint8_t i = 0; const Swap& swap : step.swaps) {
    if (swap) arm(swap.from, swap.after, {{}, Place{place, i}}, swap.core);
    ++i;
  }
  run_.machine->SetAlarm(AlarmOf(run_.core()));
  return true;
}

void CoreDriver::OnStep(uint32_t pc) {
  run_.state.paused = false;
  CoreState& own = run_.core_state();
  if (TurnLength() > 1 || own.activity != Activity::kParked) {
    const std::optional<TaskId> task = tasks_.Receive(pc);
    if (!task ||
        run_.Fail(run_.state.oracle.OnRest({run_.core(), *task, run_.machine->InterruptsMasked()})))
      return;
    run_.recorder.counts.unfollowed += run_.state.oracle.TakeUnfollowed(*task);
    NoteProgress();
    phases_tried_ = waits_ = 0;
  }
  own.activity = Activity::kBusy;
  own.spins = false;
  if (tasks_.AskForFpu(own.last_task) || BeginOwnStep(own.last_task)) return;
  // The instruction will be reported again.
  own.turn_began = run_.machine->now() - 1;
  Yield(Activity::kParked, false);
}

void CoreDriver::Yield(Activity activity, bool spins) {
  CoreState& own = run_.core_state();
  const bool woke_in_vain = activity == Activity::kIdle && own.activity == Activity::kIdle &&
                            TurnLength() < kShortestWork;
  if (activity != Activity::kParked && !spins && !woke_in_vain) NoteProgress();
  own.activity = activity;
  own.spins = spins;
  if (activity == Activity::kIdle) {
    run_.state.oracle.OnIdle(run_.core());
    if (std::exchange(own.last_task, kNoTask) != kNoTask && run_.recorder.keeps_timeline())
      run_.recorder.Log({TimelineEvent::Kind::kIdle, run_.state.step, kNoTask, "idle"});
  }
  if (activity == Activity::kWaiting && ++waits_ % kWaitsForAPhase == 0 && TryOtherPhase()) return;
  if (GoOnWithAnother() || (spins && !own.settled)) return;
  OnStandstill();
}

// A loop may release a lock and take it again within each lap, as an idle task's does. So when
// a core has waited long, and before it is a deadlock, the cores that spin are left at other points
// of their laps.
bool CoreDriver::TryOtherPhase() {
  if (std::ranges::none_of(run_.state.cores, &CoreState::spins)) return false;
  while (phases_tried_ < kPhasesTried * run_.guest.cores()) {
    const auto core = static_cast<Core>(phases_tried_ % run_.guest.cores());
    // The golden ratio spreads them evenly.
    const uint32_t part = (++phases_tried_ / run_.guest.cores() * 0x9e3779b9) >> 16;
    if (!StateOf(core).spins ||
        std::cmp_greater(phases_tried_ / run_.guest.cores(), 2 * StateOf(core).lap))
      continue;
    armed_.push_back(
        {core, run_.machine->TimeOf(core) + 1 + (StateOf(core).lap * part >> 16), {}, core});
    run_.machine->SetBudget(kWatchdogInstructions * run_.guest.cores());
    GoOnWith(core);
    return true;
  }
  return false;
}

void CoreDriver::OnStandstill() {
  const auto doing = [&](Activity activity) {
    return std::ranges::find(run_.state.cores, activity, &CoreState::activity) -
           run_.state.cores.begin();
  };
  if (doing(Activity::kWaiting) != run_.guest.cores()) {
    if (!TryOtherPhase()) run_.Hang(StopReason::kBudget);
    return;
  }
  phases_tried_ = waits_ = 0;
  // A run pauses and ends only where a task's instruction will be reported again.
  const bool parked = run_.core_state().activity == Activity::kParked;
  if (!parked && doing(Activity::kParked) != run_.guest.cores())
    return GoOnWith(static_cast<Core>(doing(Activity::kParked)));
  if (!run_.Passes(run_.state.oracle.OnRestOfCores()) ||
      !run_.Rest(run_.state.oracle.running(run_.core())))
    return;
  for (CoreState& state : run_.state.cores)
    state.interrupts.ticks = state.interrupts.kernel_calls = 0;
  run_.machine->SetBudget(kWatchdogInstructions * run_.guest.cores());
  if (RaiseLateInterrupt()) return;
  parked ? BeginRound() : WakeUp();
}

bool CoreDriver::RaiseLateInterrupt() {
  queued_.clear();
  std::erase_if(armed_, [](const Armed& armed) { return !armed.placed.interrupt; });
  if (armed_.empty()) return false;
  ++run_.state.late_interrupts;
  armed_[0].time = 0;
  GoOnWith(armed_[0].core);
  return true;
}

// Neither end hides a fault: the oracle agrees that each task is still waiting.
void CoreDriver::WakeUp() {
  const std::optional<Interrupt> wake_up = run_.planner.PlanWakeUp();
  if (!wake_up || run_.state.cores[0].idle_rests++ == kMostIdleRests)
    return run_.machine->RequestStop();
  armed_.push_back({Core{}, 0, {*wake_up}});
  GoOnWith(Core{});
}

void CoreDriver::BeginRound() {
  RunState& state = run_.state;
  state.cores[0].idle_rests = 0;
  Reset();
  state.paused = run_.pause_at && state.cursor.IsAt(*run_.sequence, *run_.pause_at);
  if (state.paused) return run_.machine->RequestStop();
  if (run_.writer != nullptr && !StepCursor(state.cursor).Next(*run_.sequence))
    run_.writer->Extend(run_.Now(), *run_.written);
  while (queued_.size() < kMaxRoundLength && state.step + queued_.size() < kMaxSteps) {
    StepCursor ahead = state.cursor;
    const std::optional<size_t> place = ahead.Next(*run_.sequence);
    if (!place || (!queued_.empty() && !run_.sequence->steps[*place].overlaps)) break;
    state.cursor = ahead;
    queued_.push_back({static_cast<uint16_t>(*place),
                       line_[Index(run_.sequence->steps[*place].core) % line_.size()]});
  }
  if (queued_.empty()) return run_.machine->RequestStop();
  Core& first = queued_[0].core;
  while (StateOf(first).activity != Activity::kParked)
    first = line_[(Index(first) + 1) % line_.size()];
  std::rotate(line_.begin(), line_.begin() + Index(first), line_.end());
  if (first != run_.core()) return GoOnWith(first);
  run_.core_state().activity = Activity::kBusy;
  BeginOwnStep(run_.core_state().last_task);
}

}  // namespace ctxfuzz
