#include "fuzz/kernel/search/step_generator.h"

#include <algorithm>

#include "fuzz/kernel/run/planner.h"
#include "fuzz/kernel/search/arguments.h"
#include "fuzz/kernel/search/rivals.h"

namespace ctxfuzz {
namespace {

// Each race adds to the states that the scheduler may be in. With many, the oracle is slow and lets
// more pass, so a fresh sequence finds more than going on would.
constexpr size_t kMostStatesToRaceIn = 4;
constexpr size_t kMostStates = 24;
// The tasks that one tick wakes may do so in any order, and a race multiplies those.
constexpr int kMostDueToRaceWith = 3;

bool MayRace(const Moment& moment) {
  const std::span<const State> states = moment.oracle.scheduler().states();
  const int due = std::popcount(WokenByNextTick(states[0]));
  return states.size() <= kMostStatesToRaceIn && due <= kMostDueToRaceWith;
}

}  // namespace

StepGenerator::StepGenerator(const Guest& guest, bool preemptive, const Mutator& mutator,
                             const Conflicts& conflicts, const SearchParts& parts, Random& random)
    : guest_(guest),
      preemptive_(preemptive),
      mutator_(mutator),
      conflicts_(conflicts),
      parts_(parts),
      random_(random),
      offered_(guest.families()),
      ending_(guest) {}

const Swarm& StepGenerator::Whole(FamilySet families) {
  const auto found = whole_.find(families);
  if (found != whole_.end()) return found->second;
  return whole_[families] = WholeSwarm(guest_, preemptive_, families);
}

void StepGenerator::Begin(const Sequence& start, const Continuation& continuation) {
  left_ = continuation;
  left_.ending &= parts_.endings && preemptive_;
  FamilySet used = FamiliesOf(start);
  if (left_.raced) used |= Bit(OperationOf(left_.raced->action.code).family);
  const FamilySet families =
      DrawFamilies(offered_, used, start.steps.empty() && !left_.raced, random_);
  swarm_ = parts_.swarms ? DrawSwarm(guest_, preemptive_, families, random_) : Whole(families);
  left_.creates = std::min(left_.creates, swarm_.tasks - 1);
  ending_ = Ending(guest_);
  aim_ = Aim::kNowhere;
  met_race_point_ = false;
  rival_steps_ = 0;
  rival_ = kNoTask;
  last_use_.reset();
  contention_ = {};
  interrupted_at_ = 0;
  if (left_.repeatable) swarm_.blind = swarm_.aimed = 0;
}

Action StepGenerator::Draw(Opcode code, const Moment& moment) {
  return DrawAction(code, moment, guest_, swarm_, parts_.arguments && preemptive_, random_);
}

void StepGenerator::NoteUse(const Action& action) {
  ending_.NoteUse(action);
  if (Contender(action) != Opcode::kWork) last_use_ = action;
}

void StepGenerator::NoteWhoRuns(const Moment& moment) {
  const uint32_t pc = std::exchange(interrupted_at_, 0);
  if (pc != 0 && moment.running != contention_.interrupted &&
      std::ranges::count(preemptible_, pc) == 0)
    preemptible_.push_back(pc);
}

Interrupt StepGenerator::DrawInterrupt(Opcode code, const Moment& moment) {
  Interrupt interrupt = mutator_.InterruptFor(Draw(code, moment), random_);
  NoteUse(interrupt.action);
  return interrupt;
}

bool StepGenerator::Contends(const Moment& moment) const {
  return contention_.calls > 0 && moment.running != contention_.interrupted;
}

Action StepGenerator::DrawContention(const Moment& moment) {
  --contention_.calls;
  const Opcode waits = Contender(contention_.use);
  const Opcode wakes = OperationOf(waits).woken_by;
  const Opcode code =
      wakes != Opcode::kWork && random_.Percent(waits == Opcode::kTake ? 20 : 40) ? wakes : waits;
  Action action = Draw(code, moment);
  for (int i = 0; i < kMaxParameters; ++i) {
    const Parameter parameter = OperationOf(code).parameters[i];
    if (RowOf(parameter).field == CallField::kObject)
      action.arguments[i] = contention_.use.arguments[0];
    // Waiting gives the processor back to the interrupted call.
    if (parameter == Parameter::kTimeout && random_.Percent(60)) action.arguments[i] = {kForever};
  }
  return action;
}

Action StepGenerator::DrawTaskAction(const Moment& moment) {
  const Usage& usage = moment.oracle.usage();
  // A task that holds a mutex is worth preempting.
  if (preemptive_ && parts_.arguments && usage.held[Index(moment.running)] != 0 &&
      random_.Percent(swarm_.preempts)) {
    if (const std::optional<Action> create = CreateAbove(moment, guest_, random_.Between(1, 2)))
      return *create;
  }
  // What is repeated counts for most if it goes through the scheduler's queues.
  if (left_.repeatable && left_.creates == 0 && left_.steps == 1 && random_.Percent(50)) {
    const Opcode code = random_.Pick(std::array{Opcode::kTake, Opcode::kTake, Opcode::kYield});
    Action wait = Draw(code, moment);
    if (code == Opcode::kTake && random_.Percent(70)) wait.arguments[1] = {kForever};
    return wait;
  }
  Action action;
  // The planner would put another call in the place of one that is not allowed.
  for (int tries = 0; tries < 4; ++tries) {
    const Opcode code = left_.creates > 0 ? Opcode::kCreate : swarm_.of_tasks.Draw(random_);
    if (code == Opcode::kCreate && std::popcount(usage.usable) >= swarm_.tasks) continue;
    action = Draw(code, moment);
    // Only equals take turns for ever.
    if (code == Opcode::kCreate && left_.repeatable && random_.Percent(70))
      action = *CreateAbove(moment, guest_, 0);
    if (!preemptive_ || moment.planner.Plan(moment.running, action).code == code) break;
    // Time passes under the lock only if it is held for a while.
    if (usage.MustNotWait(moment.running) && tries == 2 && random_.Percent(60)) return {};
  }
  return action;
}

// One step creates it, and it takes the next itself.
std::optional<Action> StepGenerator::SetUpRival(const Moment& moment) {
  if (++rival_steps_ == 1) {
    const std::optional<Action> create =
        CreateAbove(moment, guest_, random_.Percent(20) ? 1 : kMostUrgent);
    left_.rival = create && moment.planner.Plan(moment.running, *create).code == Opcode::kCreate &&
                  moment.oracle.usage().locked == 0;
    return left_.rival ? create : std::nullopt;
  }
  left_.rival = false;
  rival_ = moment.running;
  return WaitForInterrupt(moment, guest_, *left_.raced);
}

Step StepGenerator::DrawStep(const Moment& moment) {
  Step step = {DrawTaskAction(moment)};
  NoteUse(step.action);
  if (swarm_.varies_registers) mutator_.VaryRegisters(step, random_);
  if (!preemptive_) return step;
  const bool may_race = MayRace(moment);
  auto slot = step.interrupts.begin();
  const bool waits_for_interrupt = step.action.code == Opcode::kWork && swarm_.blind == 0;
  while (may_race && slot != step.interrupts.end() &&
         random_.Percent(swarm_.blind + (parts_.conflicts ? 0 : swarm_.aimed))) {
    *slot = DrawInterrupt(swarm_.storms ? Opcode::kWork : swarm_.of_handlers.Draw(random_), moment);
    if (swarm_.storms && random_.Percent(30)) slot->again = random_.Below(64);
    ++slot;
  }
  aim_ = may_race && parts_.conflicts && random_.Percent(swarm_.aimed) ? Aim::kByChance
                                                                       : Aim::kNowhere;
  if (slot != step.interrupts.end() && (waits_for_interrupt || random_.Percent(swarm_.at_rest))) {
    *slot = DrawInterrupt(swarm_.of_handlers.Draw(random_), moment);
    slot->after = Interrupt::kAtRest;
  }
  return step;
}

void StepGenerator::Extend(const Moment& moment, Sequence& sequence) {
  std::vector<Step>& steps = sequence.steps;
  aim_ = Aim::kNowhere;
  const size_t states = moment.oracle.scheduler().states().size();
  if (steps.size() + 4 > kMaxSequenceLength || moment.oracle.gave_up() || states > kMostStates)
    return;
  NoteWhoRuns(moment);
  if (!Contends(moment)) contention_.calls = 0;
  const std::optional<Action> for_rival =
      left_.rival && left_.raced ? SetUpRival(moment) : std::nullopt;
  if (for_rival) {
    steps.push_back({*for_rival});
  } else if (left_.raced) {
    steps.push_back(*std::exchange(left_.raced, std::nullopt));
    NoteUse(steps.back().action);
    for (const Interrupt& interrupt : steps.back().interrupts) NoteUse(interrupt.action);
    if (MayRace(moment)) aim_ = Aim::kAtPoint;
  } else if (Contends(moment)) {
    steps.push_back({DrawContention(moment)});
  } else if (left_.creates > 0 || left_.steps > 0) {
    steps.push_back(DrawStep(moment));
    --(left_.creates > 0 ? left_.creates : left_.steps);
    // A counter passes its threshold only if something is done again and again.
    if (preemptive_ && random_.Below(100) == 0) {
      const uint32_t most = random_.Below(100) == 0 ? 1100 : random_.Percent(15) ? 70 : 12;
      steps.push_back(Loop(random_.Pick(std::array{1, 1, 2, 3}), 2 + random_.Below(most)));
    }
  } else if (left_.ending) {
    ending_.Extend(moment, random_, sequence);
  }
}

// A point that steps seldom pass is taken nearly every time, and a common one seldom.
bool StepGenerator::WantsInterrupt(uint32_t pc) {
  if (aim_ == Aim::kAtPoint) {
    met_race_point_ |= pc == left_.race_point;
    // It may be in a loop.
    return pc == left_.race_point && random_.Percent(85);
  }
  const uint32_t passed = ++times_passed_[pc];
  const uint64_t usual = ++points_passed_ / times_passed_.size() + 1;
  return random_.Below(8 * passed) < std::min<uint64_t>(usual, 5 * uint64_t{passed});
}

// One whose own accesses conflict here, or else any that may wake a task.
Opcode StepGenerator::DrawRacer(const RacePoint& point) {
  const OpcodeSet conflicting = conflicts_.HandlersAt(point.pc);
  Opcode code = Opcode::kWork;
  for (int tries = 0; tries < 6; ++tries) {
    code = Whole(swarm_.families).of_handlers.Draw(random_);
    if (code == Opcode::kWork || (code == Opcode::kTick && !point.tick_allowed)) continue;
    if (conflicting[Index(code)] || tries >= 2) break;
  }
  return code;
}

Action StepGenerator::DrawRacingAction(const Moment& moment, const RacePoint& point) {
  if (const TaskId rival = std::exchange(rival_, kNoTask); rival != kNoTask) {
    const std::optional<Action> wake_up = WakeUpOf(rival, moment, random_);
    if (wake_up && (wake_up->code != Opcode::kTick || point.tick_allowed)) return *wake_up;
  }
  if (parts_.rivals && random_.Percent(60)) {
    if (const std::optional<Action> wake_up = DrawWakeUp(moment, guest_, point, random_))
      return *wake_up;
  }
  Action action = Draw(DrawRacer(point), moment);
  const Operation& interrupted = OperationOf(point.interrupted.code);
  // A race needs both sides to touch the same object.
  const Parameter parameter = OperationOf(action.code).parameters[0];
  if (RowOf(parameter).field == CallField::kObject && interrupted.Has(parameter) &&
      random_.Percent(75)) {
    action.arguments[0].value = point.interrupted.object;
  } else if (OperationOf(action.code).NamesTask() && random_.Percent(50)) {
    const TaskId task = TaskNamedBy(point.interrupted).value_or(moment.running);
    if (task != kNoTask) action.arguments[0] = {static_cast<int16_t>(Index(task))};
  }
  return action;
}

std::optional<Interrupt> StepGenerator::OnRacePoint(const Moment& moment, const RacePoint& point) {
  if (!point.in_handler) NoteWhoRuns(moment);
  if (aim_ == Aim::kNowhere || !WantsInterrupt(point.pc)) return std::nullopt;
  // Some races take two interrupts, the second in the first's handler or soon after it.
  aim_ = random_.Percent(20) ? Aim::kByChance : Aim::kNowhere;
  if (point.interrupted.code != Opcode::kWork) NoteUse(ActionOf(guest_, point.interrupted));
  contention_ = {moment.running};
  if (parts_.rivals && last_use_)
    contention_ = {moment.running, *last_use_, random_.Pick(std::array{0, 1, 1, 2, 5})};
  if (!point.in_handler) interrupted_at_ = point.pc;
  Interrupt interrupt = mutator_.InterruptFor(DrawRacingAction(moment, point), random_);
  NoteUse(interrupt.action);
  if (interrupt.line == Line::kLow || interrupt.line == Line::kHigh) {
    interrupt.line = point.in_handler || (aim_ == Aim::kNowhere && random_.Percent(50))
                         ? Line::kHigh
                         : Line::kLow;
  }
  return interrupt;
}

}  // namespace ctxfuzz
