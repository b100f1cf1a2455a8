#include "fuzz/kernel/triage/edits.h"

#include <algorithm>
#include <functional>

namespace ctxfuzz {
namespace {

ArgumentKind KindOf(Parameter parameter) {
  switch (parameter) {
    case Parameter::kNewTask:
    case Parameter::kTask:
    case Parameter::kSuspendedTask:
    case Parameter::kJoinedTask:
    case Parameter::kReadyTask:
      return ArgumentKind::kTask;
    case Parameter::kPriority:
      return ArgumentKind::kPriority;
    case Parameter::kSemaphore:
      return ArgumentKind::kSemaphore;
    case Parameter::kMutex:
    case Parameter::kMutexToUnlock:
      return ArgumentKind::kMutex;
    case Parameter::kTimeout:
    case Parameter::kDelay:
      return ArgumentKind::kTicks;
    default:
      return ArgumentKind::kOther;
  }
}

// Loops that hold the step at `place` grow by `change`.
void ResizeLoops(Sequence& sequence, size_t place, int change) {
  for (size_t i = sequence.steps.size(); i-- > place + 1;) {
    Step& loop = sequence.steps[i];
    if (!loop.is_loop() || i - place > loop.loop_length) continue;
    loop.loop_length = std::min(loop.loop_length + change, UINT8_MAX);
    if (!loop.is_loop()) sequence.steps.erase(sequence.steps.begin() + static_cast<ptrdiff_t>(i));
  }
}

// Few values, so that the steps of a short sequence meet at the same tasks and objects.
Argument AnyArgument(Parameter parameter, Random& random) {
  const auto below = [&](int limit) { return static_cast<int16_t>(random.Below(limit)); };
  switch (KindOf(parameter)) {
    case ArgumentKind::kTask:
      return {below(4)};
    case ArgumentKind::kPriority:
      return random.Percent(70) ? Level(below(4)) : Argument{below(64), Selector::kScale};
    case ArgumentKind::kTicks:
      return {parameter == Parameter::kTimeout && random.Percent(30) ? int16_t{kForever}
                                                                     : below(4)};
    case ArgumentKind::kOther: {
      const ParameterRow& row = RowOf(parameter);
      return {static_cast<int16_t>(
          row.high == 0 ? 0 : row.low + below(std::min(row.high - row.low + 1, 6)))};
    }
    default:
      return {below(2)};
  }
}

Action AnyAction(const std::array<uint32_t, kOpcodeLimit>& functions, bool with_tick,
                 FamilySet families, Random& random) {
  std::vector<Opcode> menu;
  for (const Operation& operation : kOperations) {
    const bool offered =
        operation.code == Opcode::kTick ? with_tick : functions[Index(operation.code)] != 0;
    if (offered && !operation.workload && (families & Bit(operation.family)) != 0)
      menu.push_back(operation.code);
  }
  Action action = {menu.empty() ? Opcode::kWork : random.Pick(menu)};
  for (int i = 0; i < kMaxParameters; ++i) {
    action.arguments[i] = AnyArgument(OperationOf(action.code).parameters[i], random);
  }
  return action;
}

Interrupt AnyInterrupt(const Guest& guest, FamilySet families, Random& random) {
  const Action action = AnyAction(guest.from_handler, true, families, random);
  return {action.code == Opcode::kTick ? Line::kTick : Line::kLow, Interrupt::kAtRest, action};
}

Step AnyStep(const Guest& guest, bool preemptive, FamilySet families, Random& random) {
  Step step = {AnyAction(guest.from_task, false, families, random)};
  if (preemptive && random.Percent(25)) AddInterrupt(step, AnyInterrupt(guest, families, random));
  return step;
}

Step AnyCreate(Random& random) {
  return {{Opcode::kCreate,
           {AnyArgument(Parameter::kNewTask, random), AnyArgument(Parameter::kPriority, random)}}};
}

void ChangeArgument(Action& action, Random& random) {
  const auto& parameters = OperationOf(action.code).parameters;
  const uint32_t i = random.Below(
      std::max<ptrdiff_t>(kMaxParameters - std::ranges::count(parameters, Parameter::kNone), 1));
  action.arguments[i] = AnyArgument(parameters[i], random);
}

// Of one kind: all are drawn afresh, or one takes another's value, perhaps with its equals.
void ChangeArguments(Sequence& sequence, Random& random) {
  static constexpr Parameter kOftenShared[] = {Parameter::kPriority, Parameter::kPriority,
                                               Parameter::kTask,     Parameter::kSemaphore,
                                               Parameter::kMutex,    Parameter::kTimeout};
  const Parameter parameter = random.Pick(kOftenShared);
  const std::vector<Argument*> arguments = ArgumentsOf(sequence, KindOf(parameter));
  if (arguments.empty()) return;
  const Argument* const chosen = random.Pick(arguments);
  const Argument from = *chosen;
  const Argument to = *random.Pick(arguments);
  const uint32_t choice = random.Below(3);
  for (Argument* argument : arguments) {
    if (choice == 0) *argument = AnyArgument(parameter, random);
    if ((choice == 1 && argument == chosen) || (choice == 2 && *argument == from)) *argument = to;
  }
}

// An event is a task's call or an interrupt. A step with `kWork` and an interrupt stands for the
// latter.
Step AnyEvent(const Guest& guest, bool preemptive, FamilySet families, Random& random) {
  if (preemptive && random.Percent(25)) return {{}, {AnyInterrupt(guest, families, random)}};
  return {AnyAction(guest.from_task, false, families, random)};
}

void PutEvent(Sequence& sequence, size_t place, const Step& event) {
  const bool joins = event.action.code == Opcode::kWork && event.interrupts[0] && place != 0;
  if (!joins || !AddInterrupt(sequence.steps[place - 1], event.interrupts[0])) {
    InsertStep(sequence, place, event);
  }
}

// One of the interrupts of the step at `place`, or its call, which may leave them to the step
// before.
Step TakeEvent(Sequence& sequence, size_t place, Random& random) {
  Step step = sequence.steps[place];
  if (Interrupt& interrupt = sequence.steps[place].interrupts[random.Below(3)]) {
    return {{}, {std::exchange(interrupt, {})}};
  }
  if (place != 0 && random.Percent(50)) {
    for (Interrupt& interrupt : step.interrupts) {
      if (interrupt && AddInterrupt(sequence.steps[place - 1], interrupt)) interrupt = {};
    }
  }
  EraseStep(sequence, place);
  return step;
}

}  // namespace

void EraseStep(Sequence& sequence, size_t place) {
  ResizeLoops(sequence, place, -1);
  sequence.steps.erase(sequence.steps.begin() + static_cast<ptrdiff_t>(place));
}

void InsertStep(Sequence& sequence, size_t place, const Step& step) {
  if (sequence.steps.size() >= kMaxSequenceLength) return;
  if (place != 0) ResizeLoops(sequence, place - 1, 1);
  sequence.steps.insert(sequence.steps.begin() + static_cast<ptrdiff_t>(place), step);
}

bool AddInterrupt(Step& step, const Interrupt& interrupt) {
  auto* const unused = std::stable_partition(step.interrupts.begin(), step.interrupts.end(),
                                             std::mem_fn(&Interrupt::operator bool));
  if (unused == step.interrupts.end() || step.is_loop()) return false;
  *unused = interrupt;
  return true;
}

std::vector<Place> TimedInterrupts(const Sequence& sequence) {
  std::vector<Place> places;
  for (size_t step = 0; step < sequence.steps.size(); ++step) {
    for (uint8_t i = 0; const Interrupt& interrupt : sequence.steps[step].interrupts) {
      if (interrupt && interrupt.after != Interrupt::kAtRest) {
        places.push_back({static_cast<uint16_t>(step), i});
      }
      ++i;
    }
  }
  return places;
}

std::vector<Argument*> ArgumentsOf(Step& step, ArgumentKind kind) {
  std::vector<Argument*> arguments;
  const auto add = [&](Action& action) {
    for (int i = 0; i < kMaxParameters; ++i) {
      if (KindOf(OperationOf(action.code).parameters[i]) == kind) {
        arguments.push_back(&action.arguments[i]);
      }
    }
  };
  add(step.action);
  for (Interrupt& interrupt : step.interrupts) {
    if (interrupt) add(interrupt.action);
  }
  return arguments;
}

std::vector<Argument*> ArgumentsOf(Sequence& sequence, ArgumentKind kind) {
  std::vector<Argument*> arguments;
  for (Step& step : sequence.steps) {
    std::ranges::copy(ArgumentsOf(step, kind), std::back_inserter(arguments));
  }
  return arguments;
}

void SwapValues(Sequence& sequence, ArgumentKind kind, int a, int b) {
  for (Argument* argument : ArgumentsOf(sequence, kind)) {
    if (argument->by != Selector::kExact) continue;
    const int value = argument->value;
    argument->value = static_cast<int16_t>(value == a ? b : value == b ? a : value);
  }
}

Sequence Neighbor(Sequence sequence, const Guest& guest, bool preemptive, Random& random) {
  const FamilySet families = FamiliesOf(sequence);
  if (sequence.steps.empty()) return {{AnyStep(guest, preemptive, families, random)}};
  const size_t place = random.Below(sequence.steps.size());
  Step& step = sequence.steps[place];
  Interrupt& interrupt = step.interrupts[random.Below(2)];
  const uint32_t choice = random.Below(12);
  if (choice < 2) {
    EraseStep(sequence, place);
  } else if (choice < 4) {
    InsertStep(sequence, place, AnyStep(guest, preemptive, families, random));
  } else if (choice < 5) {
    InsertStep(sequence, place, AnyCreate(random));
  } else if (step.is_loop()) {
    step.laps = random.Below(step.laps + 1);
  } else if (choice < 8) {
    ChangeArgument(interrupt && random.Percent(50) ? interrupt.action : step.action, random);
  } else if (choice < 9) {
    step.action = AnyStep(guest, preemptive, families, random).action;
  } else if (choice < 10 && preemptive) {
    interrupt = interrupt ? Interrupt{} : AnyInterrupt(guest, families, random);
  } else if (choice < 11 && place != 0 && !sequence.steps[place - 1].is_loop()) {
    std::swap(step, sequence.steps[place - 1]);
  } else {
    step = {step.action, step.interrupts};
    if (interrupt) interrupt.after = Interrupt::kAtRest;
    sequence.clock.reset();
  }
  return sequence;
}

Sequence Variant(Sequence sequence, const Guest& guest, bool preemptive, Random& random) {
  do {
    if (sequence.steps.empty()) break;
    const size_t place = random.Below(sequence.steps.size());
    const uint32_t choice = random.Below(12);
    if (choice < 3 || sequence.steps[place].is_loop()) {
      sequence = Neighbor(std::move(sequence), guest, preemptive, random);
    } else if (choice < 5) {
      ChangeArguments(sequence, random);
    } else {
      // What is taken out is dropped, moved, or replaced.
      const Step taken = TakeEvent(sequence, place, random);
      const size_t to = random.Percent(50) ? std::min(place, sequence.steps.size())
                                           : random.Below(sequence.steps.size() + 1);
      if (choice < 7) continue;
      PutEvent(sequence, to,
               choice < 9 ? taken : AnyEvent(guest, preemptive, FamiliesOf(sequence), random));
    }
  } while (random.Percent(40));
  const std::vector<Place> timed = TimedInterrupts(sequence);
  if (!timed.empty() && random.Percent(30)) {
    uint16_t& after = InterruptAt(sequence, random.Pick(timed)).after;
    after = random.Below(std::min<int>(after + 64, Interrupt::kAtRest));
  }
  return sequence;
}

Sequence UnrelatedSequence(const Guest& guest, bool preemptive, FamilySet families,
                           Random& random) {
  Sequence sequence;
  for (int i = random.Between(0, 3); i > 0; --i) sequence.steps.push_back(AnyCreate(random));
  for (int i = random.Between(2, 20); i > 0; --i) {
    sequence.steps.push_back(AnyStep(guest, preemptive, families, random));
  }
  return sequence;
}

}  // namespace ctxfuzz
