#include "fuzz/kernel/search/step_generator.h"

#include <algorithm>

#include "fuzz/kernel/run/planner.h"
#include "fuzz/kernel/search/arguments.h"
#include "fuzz/kernel/search/rivals.h"

namespace ctxfuzz {

StepGenerator::StepGenerator(const Guest& guest, bool preemptive, const Mutator& mutator,
                             const Conflicts& conflicts, const SearchParts& parts, Random& random)
    : guest_(guest),
      preemptive_(preemptive),
      mutator_(mutator),
      conflicts_(conflicts),
      parts_(parts),
      random_(random),
      whole_(WholeSwarm(guest, preemptive)),
      swarm_(whole_),
      ending_(guest) {}

void StepGenerator::Begin(const Continuation& continuation) {
  left_ = continuation;
  left_.ending &= parts_.endings && preemptive_;
  if (parts_.swarms) swarm_ = DrawSwarm(guest_, preemptive_, random_);
  left_.creates = std::min(left_.creates, swarm_.tasks - 1);
  ending_ = Ending(guest_);
  aim_ = Aim::kNowhere;
  rival_created_ = false;
  last_use_ = contended_ = std::nullopt;
}

Action StepGenerator::Draw(Opcode code, const Moment& moment) {
  return DrawAction(code, moment, guest_, swarm_, parts_.arguments && preemptive_, random_);
}

void StepGenerator::NoteUse(const Action& action) {
  const Parameter object = OperationOf(action.code).parameters[0];
  if (object == Parameter::kSemaphore) ending_.NoteSemaphore(action.arguments[0].value);
  if (object == Parameter::kSemaphore || object == Parameter::kMutex ||
      object == Parameter::kMutexToUnlock)
    last_use_ = action;
}

Interrupt StepGenerator::DrawInterrupt(Opcode code, const Moment& moment) {
  Interrupt interrupt = mutator_.InterruptFor(Draw(code, moment), random_);
  NoteUse(interrupt.action);
  return interrupt;
}

Action StepGenerator::DrawTaskAction(const Moment& moment) {
  const Usage& usage = moment.oracle.usage();
  if (const std::optional<Action> use = contended_; use && random_.Percent(85)) {
 if (random_.Percent(50)) contended_.reset();
    Action action = Draw(DrawContender(*use, random_), moment);
    action.arguments[0] = use->arguments[0];
    return action;
  }
  contended_.reset();
  // A task that holds a mutex is worth preempting.
  if (preemptive_ && parts_.arguments && usage.held[Index(moment.running)] != 0 &&
      random_.Percent(swarm_.preempts)) {
    if (const std::optional<Action> create = CreateAbove(moment, guest_, random_.Between(1, 2)))
      return *create;
  }
  Action action;
  // The planner would put another call in the place of one that is not allowed.
  for (int tries = 0; tries < 4; ++tries) {
    const Opcode code = left_.creates > 0 ? Opcode::kCreate : swarm_.of_tasks.Draw(random_);
    if (code == Opcode::kCreate && std::popcount(usage.usable) >= swarm_.tasks) continue;
    action = Draw(code, moment);
    if (!preemptive_ || moment.planner.Plan(moment.running, action).code == code) break;
    // Time passes under the lock only if it is held for a while.
    if (usage.locked != 0 && tries == 2 && random_.Percent(60)) return {};
  }
  return action;
}

std::optional<Action> StepGenerator::SetUpRival(const Moment& moment) {
  if (std::exchange(rival_created_, true)) {
    left_.rival = false;
    return WaitForInterrupt(moment, guest_);
  }
  return CreateAbove(moment, guest_, 1);
}

Step StepGenerator::DrawStep(const Moment& moment) {
  Step step = {DrawTaskAction(moment)};
  NoteUse(step.action);
  if (swarm_.varies_registers) mutator_.VaryRegisters(step, random_);
  if (!preemptive_) return step;
  auto slot = step.interrupts.begin();
  const bool waits_for_interrupt = step.action.code == Opcode::kWork && swarm_.blind == 0;
  while (slot != step.interrupts.end() &&
         random_.Percent(swarm_.blind + (parts_.conflicts ? 0 : swarm_.aimed))) {
    *slot = DrawInterrupt(swarm_.storms ? Opcode::kWork : swarm_.of_handlers.Draw(random_), moment);
    if (swarm_.storms && random_.Percent(30)) slot->again = random_.Below(64);
    ++slot;
  }
  aim_ = parts_.conflicts && random_.Percent(swarm_.aimed) ? Aim::kByChance : Aim::kNowhere;
  if (slot != step.interrupts.end() && (waits_for_interrupt || random_.Percent(swarm_.at_rest))) {
    *slot = DrawInterrupt(swarm_.of_handlers.Draw(random_), moment);
    slot->after = Interrupt::kAtRest;
  }
  return step;
}

void StepGenerator::Extend(const Moment& moment, Sequence& sequence) {
  std::vector<Step>& steps = sequence.steps;
  aim_ = Aim::kNowhere;
  if (steps.size() + 2 > kMaxSequenceLength) return;
  if (left_.rival) {
    if (const std::optional<Action> action = SetUpRival(moment)) steps.push_back({*action});
  } else if (left_.raced) {
    steps.push_back(*std::exchange(left_.raced, std::nullopt));
    NoteUse(steps.back().action);
    for (const Interrupt& interrupt : steps.back().interrupts) NoteUse(interrupt.action);
    aim_ = Aim::kAtNumber;
    race_points_.clear();
  } else if (left_.creates > 0 || left_.steps > 0) {
    steps.push_back(DrawStep(moment));
    --(left_.creates > 0 ? left_.creates : left_.steps);
    // A counter passes its threshold only if something is done again and again.
    if (preemptive_ && random_.Below(100) == 0) {
      const uint32_t most = random_.Below(24) == 0 ? 600 : random_.Percent(25) ? 70 : 12;
      steps.push_back(Loop(random_.Pick(std::array{1, 1, 2, 3}), 2 + random_.Below(most)));
    }
  } else if (left_.ending) {
    ending_.Extend(moment, random_, sequence);
  }
}

// A point that steps seldom pass is taken nearly every time, and a common one seldom.
bool StepGenerator::WantsInterrupt(PointCounts& counts) {
  if (aim_ == Aim::kAtNumber) return std::ssize(race_points_) == left_.race_point + 1;
  ++points_passed_;
  const uint64_t usual = points_passed_ / points_.size() + 1;
  return random_.Below(8 * ++counts.passed) < std::min<uint64_t>(usual, 5 * counts.passed);
}

// One whose own accesses conflict here, or else any that may wake a task.
Opcode StepGenerator::DrawRacer(const RacePoint& point) {
  const OpcodeSet conflicting = conflicts_.HandlersAt(point.pc);
  Opcode code = Opcode::kWork;
  for (int tries = 0; tries < 6; ++tries) {
    code = whole_.of_handlers.Draw(random_);
    if (code == Opcode::kWork || (code == Opcode::kTick && !point.tick_allowed)) continue;
    if ((conflicting >> Index(code) & 1) != 0 || tries >= 2) break;
  }
  return code;
}

Action StepGenerator::DrawRacingAction(const Moment& moment, const RacePoint& point) {
  if (parts_.rivals && random_.Percent(60)) {
    if (const std::optional<Action> wake_up = DrawWakeUp(moment, guest_, point, random_))
      return *wake_up;
  }
  Action action = Draw(DrawRacer(point), moment);
  const Operation& interrupted = OperationOf(point.interrupted.code);
  // A race needs both sides to touch the same object.
  const Parameter parameter = OperationOf(action.code).parameters[0];
  if (parameter == Parameter::kSemaphore && interrupted.Has(parameter) && random_.Percent(75)) {
    action.arguments[0].value = point.interrupted.object;
  } else if (parameter == Parameter::kSuspendedTask && random_.Percent(50)) {
    const bool names_task =
        interrupted.Has(Parameter::kTask) || interrupted.Has(Parameter::kSuspendedTask);
    const TaskId task = names_task ? point.interrupted.task : moment.running;
    if (task != kNoTask) action = ActionOn(action.code, Index(task));
  }
  return action;
}

std::optional<Interrupt> StepGenerator::OnRacePoint(const Moment& moment, const RacePoint& point) {
  if (aim_ == Aim::kNowhere) return std::nullopt;
  if (aim_ == Aim::kAtNumber) race_points_.push_back(point.pc);
  PointCounts& counts = points_[point.pc];
  if (!WantsInterrupt(counts)) return std::nullopt;
  ++counts.aimed;
  // Some races take two interrupts, the second in the first's handler or soon after it.
  aim_ = random_.Percent(35) ? Aim::kByChance : Aim::kNowhere;
  if (point.interrupted.code != Opcode::kWork) NoteUse(ActionOf(guest_, point.interrupted));
  if (parts_.rivals) contended_ = last_use_;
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
