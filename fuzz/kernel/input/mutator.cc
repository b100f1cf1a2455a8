#include "fuzz/kernel/input/mutator.h"

#include <algorithm>

namespace ctxfuzz {
namespace {

// No workload is longer than this, at -O2.
constexpr uint32_t kWorkloadLength = 32;

// Short ones, so that they meet each other. 33 and 65 are past the ends of common timer wheels.
constexpr uint8_t kTimeouts[] = {1, 2, 0, kForever, 1, 3, 2, 1, 4, 0, kForever, 2, 3, 1, 6, 2};
constexpr uint8_t kLongTimeouts[] = {31, 32, 33, 65};

// Each power of two is as likely as the next.
uint32_t AnySize(Random& random, int bits) {
  return random.Below(uint64_t{2} << random.Below(bits));
}

Action RandomAction(Opcode code, Random& random) {
  Action action = {code};
  for (int i = 0; i < kMaxParameters; ++i) {
    action.arguments[i] = RandomArgument(OperationOf(code).parameters[i], random);
  }
  return action;
}

}  // namespace

Argument RandomArgument(Parameter parameter, Random& random) {
  const auto below = [&](int limit) { return static_cast<int16_t>(random.Below(limit)); };
  switch (parameter) {
    case Parameter::kNewTask:
    case Parameter::kTask:
    case Parameter::kJoinedTask:
    case Parameter::kReadyTask:
      return {below(kMaxTasks)};
    case Parameter::kSuspendedTask:
      return {below(kMaxTasks), random.Percent(75) ? Selector::kSuspended : Selector::kExact};
    case Parameter::kPriority:
      // Mostly one of four levels, so that tasks tie, and now and then any at all.
      return random.Percent(75) ? Level(below(4)) : Argument{below(64), Selector::kScale};
    case Parameter::kSemaphore:
    case Parameter::kMutex:
    case Parameter::kMutexToUnlock:
      return {below(kOrdinaryObjects)};
    case Parameter::kBits:
    case Parameter::kAwaitedBits:
      // Mostly the same two, so that calls meet.
      return {static_cast<int16_t>(1 + below(random.Percent(70) ? 3 : kAllFlags))};
    case Parameter::kPeriod:
      return {static_cast<int16_t>(below(40) == 0 ? random.Pick(kLongTimeouts) : 1 + below(4))};
    case Parameter::kTimeout:
    case Parameter::kDelay: {
      const uint8_t ticks = below(64) == 0 ? random.Pick(kLongTimeouts) : random.Pick(kTimeouts);
      return {ticks == kForever && parameter == Parameter::kDelay ? int16_t{1} : int16_t{ticks}};
    }
    default: {
      const ParameterRow& row = RowOf(parameter);
      return {static_cast<int16_t>(row.high == 0 ? 0 : row.low + below(row.high - row.low + 1))};
    }
  }
}

FamilySet DrawFamily(FamilySet families, Random& random) {
  families &= ~Bit(ApiFamily::kCore);
  if (families != 0) {
    for (uint32_t skip = random.Below(std::popcount(families)); skip > 0; --skip)
      families &= families - 1;
  }
  return Bit(ApiFamily::kCore) | (families & -families);
}

Mutator::Mutator(bool preemptive, std::vector<uint32_t> constants, uint32_t typical_length,
                 FamilySet families)
    : preemptive_(preemptive),
      constants_(std::move(constants)),
      typical_length_(std::clamp<uint32_t>(typical_length, 32, 8192)),
      families_(families) {
  handler_menus_[0].assign(2, Opcode::kWork);
  for (const Operation& operation : kOperations) {
    const auto& [cooperative_weight, preemptive_weight, handler_weight] = operation.weight;
    std::vector<Opcode>& of_tasks = task_menus_[static_cast<int>(operation.family)];
    std::vector<Opcode>& of_handlers = handler_menus_[static_cast<int>(operation.family)];
    of_tasks.insert(of_tasks.end(), preemptive ? preemptive_weight : cooperative_weight,
                    operation.code);
    of_handlers.insert(of_handlers.end(), handler_weight, operation.code);
  }
}

// Half are of the core.
Opcode Mutator::Draw(const Menus& menus, FamilySet families, Random& random) {
  const bool of_core = families == Bit(ApiFamily::kCore) || random.Percent(50);
  const std::vector<Opcode>& menu =
      menus[of_core ? 0 : std::bit_width(DrawFamily(families, random)) - 1];
  return random.Pick(menu.empty() ? menus[0] : menu);
}

uint16_t Mutator::RandomDelay(Random& random) const {
  const uint32_t limits[] = {kWorkloadLength, typical_length_ / 2, typical_length_,
                             2 * typical_length_};
  return random.Below(random.Pick(limits));
}

Interrupt Mutator::RandomInterrupt(FamilySet families, Random& random) const {
  Interrupt interrupt =
      InterruptFor(RandomAction(Draw(handler_menus_, families, random), random), random);
  // The oracle is at its strictest when nothing races.
  if (random.Percent(25)) interrupt.after = Interrupt::kAtRest;
  return interrupt;
}

Interrupt Mutator::InterruptFor(const Action& action, Random& random) const {
  Interrupt interrupt = {.line = random.Percent(50) ? Line::kHigh : Line::kLow,
                         .after = RandomDelay(random),
                         .action = action,
                         .uses_fpu = random.Percent(40)};
  if (interrupt.action.code == Opcode::kTick) interrupt.line = Line::kTick;
  if (interrupt.CallsKernel()) return interrupt;
  if (random.Percent(50)) interrupt.line = Line::kUrgent;
  if (random.Percent(2)) interrupt.again = random.Below(64);
  return interrupt;
}

void Mutator::ChooseValues(Step& step, Random& random) const {
  step.values = static_cast<Values>(random.Between(1, 3));
  step.mask = random.Percent(50)   ? 0xffff
              : random.Percent(50) ? random.Word()
                                   : 0x101 << random.Below(8);
  step.value = random.Word();
  if (step.values != Values::kLiteral || constants_.empty()) return;
  const uint32_t constant = random.Pick(constants_);
  const uint32_t variants[] = {constant,       constant,
                               constant,       -constant,
                               ~constant,      constant + 1,
                               constant - 1,   constant << random.Below(32),
                               constant << 16, step.value << 16 | constant};
  step.value = random.Pick(variants);
  step.half = static_cast<Half>(random.Below(3));
}

void Mutator::VaryRegisters(Step& step, Random& random) const {
  step.integer_only = random.Percent(preemptive_ ? 40 : 15);
  step.padded = preemptive_ && random.Percent(50);
  if (random.Percent(50)) step.stack_trim = random.Below(32);
  if (random.Percent(60)) step.depth = AnySize(random, random.Percent(80) ? 6 : 13);
  if (random.Percent(30)) ChooseValues(step, random);
}

Step Mutator::RandomStep(FamilySet families, Random& random) const {
  Step step = {RandomAction(Draw(task_menus_, families, random), random)};
  VaryRegisters(step, random);
  for (Interrupt& interrupt : step.interrupts) {
    if (!preemptive_ || !random.Percent(35)) break;
    interrupt = RandomInterrupt(families, random);
  }
  return step;
}

Sequence Mutator::Generate(Random& random) const {
  const FamilySet families = families_ != Bit(ApiFamily::kCore) && random.Percent(50)
                                 ? DrawFamily(families_, random)
                                 : Bit(ApiFamily::kCore);
  Sequence sequence = {std::vector<Step>(random.Between(4, 64))};
  std::vector<Step>& steps = sequence.steps;
  for (Step& step : steps) step = RandomStep(families, random);
  // Tasks to play with come first.
  const size_t tasks = std::min<size_t>(1 + AnySize(random, preemptive_ ? 3 : 5), steps.size() / 2);
  for (size_t i = 0; i < tasks; ++i) steps[i].action = RandomAction(Opcode::kCreate, random);
  if (!preemptive_) return sequence;
  if (random.Percent(25))
    sequence.clock = {static_cast<uint8_t>(random.Below(16)), random.Percent(50)};
  // Variety between sequences, not only within them: some are calm, some tick all the time, some
  // have one priority, and some dwell on a few operations.
  const bool calm = random.Percent(30);
  const bool level = random.Percent(25);
  const bool ticking = random.Percent(25);
  const Opcode favourites[] = {Draw(task_menus_, families, random),
                               Draw(task_menus_, families, random)};
  const int bias = random.Percent(50) ? 50 : 0;
  for (size_t i = 0; i < steps.size(); ++i) {
    Step& step = steps[i];
    if (i > tasks && random.Percent(bias))
      step.action = RandomAction(random.Pick(favourites), random);
    for (int k = 0; k < kMaxParameters && level; ++k) {
      if (OperationOf(step.action.code).parameters[k] == Parameter::kPriority)
        step.action.arguments[k] = Level(1);
    }
    if (ticking) step.interrupts[0] = TickAfter(RandomDelay(random));
    if (calm) {
      step.interrupts = {step.interrupts[0]};
      if (step.interrupts[0]) step.interrupts[0].after = Interrupt::kAtRest;
    }
  }
  return sequence;
}

void Mutator::Retime(Sequence& sequence, Random& random) const {
  for (Step& step : sequence.steps) {
    for (Interrupt& interrupt : step.interrupts) {
      if (!interrupt || random.Percent(30)) continue;
      interrupt.after =
          random.Percent(50)
              ? RandomDelay(random)
              : std::clamp<int>(interrupt.after + random.Between(-8, 8), 0, Interrupt::kAtRest);
    }
  }
}

void Mutator::MutateOnce(std::vector<Step>& steps, FamilySet families, Random& random) const {
  const auto place = steps.begin() + random.Below(steps.size());
  const auto end = place + std::min<ptrdiff_t>(random.Between(1, 6), steps.end() - place);
  Interrupt& interrupt = place->interrupts[AnySize(random, 2) % place->interrupts.size()];
  switch (random.Below(preemptive_ ? 14 : 9)) {
    case 0:
    case 1:
      steps.insert(place + random.Below(2), RandomStep(families, random));
      break;
    case 2:
      if (end - place < std::ssize(steps)) steps.erase(place, end);
      break;
    case 3: {
      const std::vector<Step> copy(place, end);
      steps.insert(end, copy.begin(), copy.end());
      break;
    }
    case 4:
      *place = RandomStep(families, random);
      break;
    case 5: {
      const int i = static_cast<int>(random.Below(2));
      place->action.arguments[i] =
          RandomArgument(OperationOf(place->action.code).parameters[i], random);
      break;
    }
    case 6:
      ChooseValues(*place, random);
      break;
    case 7:
      place->depth = AnySize(random, 13);
      break;
    case 8:
      std::generate_n(std::back_inserter(steps), random.Between(1, 8),
                      [&] { return RandomStep(families, random); });
      break;
    case 9:
    case 10:
      interrupt = RandomInterrupt(families, random);
      break;
    case 11:
      interrupt.after = RandomDelay(random);
      break;
    case 12:
      interrupt.after =
          std::clamp<int>(interrupt.after + random.Between(-4, 4), 0, Interrupt::kAtRest);
      break;
    default:
      interrupt = {};
  }
}

void Mutator::Mutate(Sequence& sequence, Random& random) const {
  std::vector<Step>& steps = sequence.steps;
  // A loop costs as much as a hundred other sequences, so few are kept, or made.
  if (!random.Percent(5)) std::erase_if(steps, [](const Step& step) { return step.is_loop(); });
  if (steps.empty() || random.Percent(25)) {
    sequence = Generate(random);
  } else {
    const FamilySet families = FamiliesOf(sequence);
    for (uint32_t count = 1 + AnySize(random, 3); count > 0; --count)
      MutateOnce(steps, families, random);
  }
  if (random.Below(preemptive_ ? 400 : 100) == 0) {
    const Step loop =
        Loop(random.Between(1, 4), random.Below(random.Percent(25) ? kMaxLaps + 1 : 700));
    steps.insert(steps.begin() + 1 + random.Below(steps.size()), loop);
  }
  if (steps.size() > kMaxSequenceLength) steps.resize(kMaxSequenceLength);
}

}  // namespace ctxfuzz
