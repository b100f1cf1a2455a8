#include "fuzz/kernel/search/round_generator.h"

#include "fuzz/kernel/run/planner.h"

namespace ctxfuzz {
namespace {

// In place of the rows' weights, since these decide who has which core.
constexpr std::pair<Opcode, int> kWeightsAmongCores[] = {
    {Opcode::kCreate, 2},           {Opcode::kYield, 3},       {Opcode::kSuspend, 6},
    {Opcode::kResume, 6},           {Opcode::kSetPriority, 6}, {Opcode::kGive, 4},
    {Opcode::kLockMutex, 5},        {Opcode::kTerminate, 2},   {Opcode::kSetAffinity, 7},
    {Opcode::kIncrement, 2},        {Opcode::kWork, 1},        {Opcode::kCompute, 1},
    {Opcode::kDisablePreemption, 2}};

int WeightAmongCores(const Operation& operation) {
  const auto* const row =
      std::ranges::find(kWeightsAmongCores, operation.code, &std::pair<Opcode, int>::first);
  return row != std::end(kWeightsAmongCores) ? row->second : operation.weight.preemptive;
}

TaskId PickOf(TaskSet tasks, Random& random) {
  for (int skip = random.Between(0, std::popcount(tasks) - 1); skip > 0; --skip) tasks &= tasks - 1;
  return First(tasks);
}

}  // namespace

// Leaving some out makes the others meet more often.
void RoundGenerator::ChooseOperations(const Sequence& start) {
  constexpr FamilySet kAlways =
      Bit(ApiFamily::kCore) | Bit(ApiFamily::kTasks) | Bit(ApiFamily::kObjects);
  FamilySet families = FamiliesOf(start) | kAlways;
  if (families == kAlways && random_.Percent(30))
    families |= DrawFamily(guest_.families() & ~kAlways, random_);
  const int share = random_.Pick(std::array{35, 60, 100});
  task_menu_ = {Opcode::kDelay};
  handler_menu_ = {Opcode::kWork, Opcode::kTick, Opcode::kTick, Opcode::kTick};
  for (const Operation& operation : kOperations) {
    if ((families & Bit(operation.family)) == 0 || !random_.Percent(share)) continue;
    if (guest_.Offers(operation.code))
      task_menu_.insert(task_menu_.end(), WeightAmongCores(operation), operation.code);
    if (guest_.OffersHandlers(operation.code))
      handler_menu_.insert(handler_menu_.end(), operation.weight.handler, operation.code);
  }
  tasks_wanted_ = guest_.cores() + random_.Between(0, 3);
}

void RoundGenerator::Begin(int rounds, bool overlapping) {
  rounds_left_ = rounds;
  overlapping_ = overlapping;
}

Action RoundGenerator::DrawAction(Opcode code) {
  Action action = {code};
  for (int i = 0; i < kMaxParameters; ++i) {
    const Parameter parameter = OperationOf(code).parameters[i];
    const CallField field = RowOf(parameter).field;
    Argument& argument = action.arguments[i];
    if (RowOf(parameter).key.empty()) continue;
    argument = RandomArgument(parameter, random_);
    if (parameter == Parameter::kCores) {
      argument.value =
          static_cast<int16_t>(random_.Percent(50) ? 1 << random_.Below(guest_.cores())
                                                   : random_.Between(1, (1 << guest_.cores()) - 1));
    } else if (field == CallField::kTicks && argument.value != kForever) {
      argument.value = static_cast<int16_t>(random_.Pick(std::array{0, 1, 1, 1, 2, 3}));
    } else if (field == CallField::kObject && random_.Percent(80)) {
      argument.value = static_cast<int16_t>(std::min<int>(object_, RowOf(parameter).high));
    } else if (field == CallField::kTask && parameter != Parameter::kNewTask &&
               random_.Percent(parameter == Parameter::kSuspendedTask ? 50 : 75)) {
      argument = {static_cast<int16_t>(Index(task_))};
    }
  }
  return action;
}

Action RoundGenerator::DrawActionOf(const Moment& moment, Core core) {
  const KernelOracle& oracle = moment.oracle;
  const State& state = oracle.scheduler().states()[0];
  const TaskId own = oracle.running(core);
  if (own != kNoTask && (oracle.usage().thresholded & Bit(own)) != 0 && random_.Percent(30))
    return {Opcode::kEnablePreemption};
  if (random_.Percent(35)) {
    if (state[task_].status == TaskStatus::kSuspended)
      return {Opcode::kResume, {{{static_cast<int16_t>(Index(task_))}}}};
    const Call& wait = oracle.scheduler().calls()[Index(task_)];
    if (state[task_].status == TaskStatus::kWaiting &&
        OperationOf(wait.code).woken_by != Opcode::kWork)
      return ActionThatWakes(task_, wait);
  }
  return DrawAction(random_.Pick(task_menu_));
}

Core RoundGenerator::DrawCore(const Moment& moment) {
  Core core{};
  for (int tries = 0; tries < 4; ++tries) {
    core = static_cast<Core>(random_.Below(guest_.cores()));
    if (moment.oracle.running(core) != kNoTask) break;
  }
  return core;
}

Interrupt RoundGenerator::DrawInterrupt(Core core) {
  Interrupt interrupt = mutator_.InterruptFor(DrawAction(random_.Pick(handler_menu_)), random_);
  interrupt.again = 0;
  if (interrupt.line != Line::kTick) interrupt.core = core;
  return interrupt;
}

void RoundGenerator::Extend(const Moment& moment, Sequence& sequence) {
  if (rounds_left_-- <= 0 || sequence.steps.size() + kMaxRoundLength > kMaxSequenceLength) return;
  const TaskSet usable = moment.oracle.usage().usable;
  task_ = PickOf(usable, random_);
  object_ = random_.Pick(std::array{0, 0, 0, 0, 1, 1, 2, 3});
  const bool overlapping = std::exchange(overlapping_, false);
  const bool creates = !overlapping && std::popcount(usable) < tasks_wanted_ && random_.Percent(70);
  const int length = overlapping ? random_.Pick(std::array{2, 2, 2, 2, 3, 3, 4})
                     : creates   ? 1
                                 : random_.Pick(std::array{1, 1, 1, 1, 2, 2, 3});
  Core core = DrawCore(moment);
  for (int i = 0; i < length; ++i) {
    if (i != 0) {
      // A second try makes another core the likelier.
      const Core last = core;
      if ((core = DrawCore(moment)) == last) core = DrawCore(moment);
    }
    Step& step = sequence.steps.emplace_back(
        Step{.action = creates ? DrawAction(Opcode::kCreate) : DrawActionOf(moment, core),
             .core = core,
             .overlaps = i != 0});
    if (random_.Percent(20)) mutator_.VaryRegisters(step, random_);
    if (i + 1 == length && random_.Percent(25)) {
      step.interrupts[0] = DrawInterrupt(DrawCore(moment));
      if (!overlapping && random_.Percent(50)) step.interrupts[0].after = Interrupt::kAtRest;
    }
  }
}

}  // namespace ctxfuzz
