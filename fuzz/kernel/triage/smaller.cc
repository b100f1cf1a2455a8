#include "fuzz/kernel/triage/smaller.h"

#include <algorithm>
#include <set>

#include "fuzz/kernel/triage/edits.h"

namespace ctxfuzz {
namespace {

using Candidates = std::vector<Sequence>;
using Callers = std::span<const TaskId>;

std::vector<Place> AllInterrupts(const Sequence& sequence) {
  Sequence timed = sequence;
  for (Step& step : timed.steps) {
    for (Interrupt& interrupt : step.interrupts) interrupt.after = 0;
  }
  return TimedInterrupts(timed);
}

std::set<int> ValuesOf(Sequence sequence, ArgumentKind kind) {
  std::set<int> values;
  for (const Argument* argument : ArgumentsOf(sequence, kind)) values.insert(argument->value);
  return values;
}

bool Names(const Action& action, ArgumentKind kind, int value) {
  return ValuesOf({{{action}}}, kind).contains(value);
}

// Its interrupts go to the step before it, and come once that is over.
void EraseButKeepInterrupts(Sequence& sequence, size_t place) {
  for (Interrupt interrupt : sequence.steps[place].interrupts) {
    interrupt.after = Interrupt::kAtRest;
    if (interrupt && place != 0) AddInterrupt(sequence.steps[place - 1], interrupt);
  }
  EraseStep(sequence, place);
}

// Without all that names it, and for a task all that it does.
Candidates DropTaskOrObject(const Sequence& sequence, Callers callers) {
  using enum ArgumentKind;
  Candidates candidates;
  for (const ArgumentKind kind : {kTask, kSemaphore, kMutex}) {
    for (const int value : ValuesOf(sequence, kind)) {
      Sequence& candidate = candidates.emplace_back(sequence);
      for (size_t i = candidate.steps.size(); i-- > 0;) {
        Step& step = candidate.steps[i];
        for (Interrupt& interrupt : step.interrupts) {
          if (Names(interrupt.action, kind, value)) interrupt = {};
        }
        if (Names(step.action, kind, value) || (kind == kTask && Index(callers[i]) == value)) {
          EraseButKeepInterrupts(candidate, i);
        }
      }
    }
  }
  return candidates;
}

Candidates DropStepOrInterrupt(const Sequence& sequence, Callers) {
  Candidates candidates;
  for (size_t i = 0; i < sequence.steps.size(); ++i) {
    EraseStep(candidates.emplace_back(sequence), i);
    EraseButKeepInterrupts(candidates.emplace_back(sequence), i);
    if (candidates.back() == candidates.end()[-2]) candidates.pop_back();
  }
  for (const Place place : AllInterrupts(sequence)) {
    InterruptAt(candidates.emplace_back(sequence), place) = {};
  }
  return candidates;
}

// What is left of a race once the interrupt can as well come before the step, or a task can make
// its call, is no race.
Candidates MoveInterrupt(const Sequence& sequence, Callers) {
  Candidates candidates;
  for (const Place place : AllInterrupts(sequence)) {
    Sequence without = sequence;
    Interrupt interrupt = std::exchange(InterruptAt(without, place), {});
    interrupt.after = Interrupt::kAtRest;
    InterruptAt(candidates.emplace_back(without), place) = interrupt;
    if (place.step != 0)
      AddInterrupt(candidates.emplace_back(without).steps[place.step - 1], interrupt);
    if (place.step + 1U < sequence.steps.size()) {
      AddInterrupt(candidates.emplace_back(without).steps[place.step + 1], interrupt);
    }
    if (OperationOf(interrupt.action.code).from_task.empty()) continue;
    InsertStep(candidates.emplace_back(without), place.step + 1, {interrupt.action});
    InsertStep(candidates.emplace_back(without), place.step, {interrupt.action});
  }
  return candidates;
}

// Time passes sooner: each wait before `end` is `ticks` shorter.
void ShortenWaits(Sequence& sequence, size_t end, int ticks) {
  for (size_t i = 0; i < end; ++i) {
    for (Argument* wait : ArgumentsOf(sequence.steps[i], ArgumentKind::kTicks)) {
      if (wait->value != kForever && wait->value > ticks) {
        wait->value = static_cast<int16_t>(wait->value - ticks);
      }
    }
  }
}

Candidates DropTicks(const Sequence& sequence, Callers) {
  Candidates candidates;
  const auto pass = [&](size_t end, int ticks) -> Sequence& {
    Sequence& candidate = candidates.emplace_back(sequence);
    ShortenWaits(candidate, end, ticks);
    if (candidate.clock) candidate.clock->ticks -= std::min<int>(ticks, candidate.clock->ticks);
    return candidate;
  };
  for (const Place place : AllInterrupts(sequence)) {
    if (sequence.steps[place.step].interrupts[place.interrupt].line != Line::kTick) continue;
    InterruptAt(pass(place.step + 1, 1), place) = {};
  }
  for (size_t i = 0; i < sequence.steps.size(); ++i) {
    const Action& action = sequence.steps[i].action;
    if (action.code != Opcode::kDelay) continue;
    EraseStep(pass(i, action.arguments[0].value), i);
    // Or it joins the next delay.
    if (i + 1 == sequence.steps.size() || sequence.steps[i + 1].action.code != Opcode::kDelay)
      continue;
    Sequence& merged = candidates.emplace_back(sequence);
    int16_t& ticks = merged.steps[i + 1].action.arguments[0].value;
    ticks = static_cast<int16_t>(std::min(ticks + action.arguments[0].value, kForever - 1));
    EraseStep(merged, i);
  }
  for (const int ticks : {64, 16, 4, 1}) pass(sequence.steps.size(), ticks);
  return candidates;
}

// A wait alone, or with all that are as long.
Candidates ShortenWait(const Sequence& sequence, Callers) {
  Candidates candidates;
  Sequence same = sequence;
  const std::vector<Argument*> waits = ArgumentsOf(same, ArgumentKind::kTicks);
  for (size_t i = 0; i < waits.size(); ++i) {
    const int own = waits[i]->value;
    for (const int ticks : std::set{0, 1, own / 2, own - 1}) {
      if (ticks < 0 || ticks >= own || (own == kForever && ticks != 0)) continue;
      ArgumentsOf(candidates.emplace_back(sequence), ArgumentKind::kTicks)[i]->value =
          static_cast<int16_t>(ticks);
      for (Argument* wait : ArgumentsOf(candidates.emplace_back(sequence), ArgumentKind::kTicks)) {
        if (wait->value == own) wait->value = static_cast<int16_t>(ticks);
      }
    }
    // With nothing to end it, the run has no ticks to show.
    if (own != kForever && own != 0) {
      Sequence endless = sequence;
      Argument* wait = ArgumentsOf(endless, ArgumentKind::kTicks)[i];
      const auto delays = [&](Step& step) {
        return step.action.code == Opcode::kDelay && wait == step.action.arguments.data();
      };
      wait->value = kForever;
      if (std::ranges::none_of(endless.steps, delays)) candidates.push_back(endless);
    }
  }
  return candidates;
}

Candidates DropTwoSteps(const Sequence& sequence, Callers) {
  Candidates candidates;
  for (size_t second = 1; second < sequence.steps.size(); ++second) {
    for (size_t first = 0; first < second; ++first) {
      Sequence& candidate = candidates.emplace_back(sequence);
      EraseStep(candidate, second);
      EraseStep(candidate, first);
    }
  }
  return candidates;
}

// A step that only sets the scene can go if a task is born with another priority.
Candidates DropStepAndChangePriority(const Sequence& sequence, Callers callers) {
  std::vector<Argument> priorities = {Level(0), Level(1), Level(2), Level(3)};
  for (const int value : ValuesOf(sequence, ArgumentKind::kPriority)) {
    priorities.push_back({static_cast<int16_t>(value)});
  }
  Candidates shorter = DropTaskOrObject(sequence, callers);
  for (size_t i = 0; i < sequence.steps.size(); ++i) EraseStep(shorter.emplace_back(sequence), i);
  Candidates candidates;
  for (Sequence& base : shorter) {
    for (Argument* argument : ArgumentsOf(base, ArgumentKind::kPriority)) {
      const Argument own = *argument;
      for (const Argument& priority : priorities) {
        *argument = priority;
        if (priority != own) candidates.push_back(base);
      }
      *argument = own;
    }
  }
  return candidates;
}

// In another order, a task that is there anyway may take the part of one that goes.
Candidates DropStepAndMoveAnother(const Sequence& sequence, Callers) {
  constexpr size_t kFarthestMove = 3;
  Candidates candidates;
  if (std::ranges::any_of(sequence.steps, &Step::is_loop)) return candidates;
  for (size_t dropped = 0; dropped < sequence.steps.size(); ++dropped) {
    Sequence base = sequence;
    EraseStep(base, dropped);
    for (size_t from = 0; from < base.steps.size(); ++from) {
      for (size_t to = from - std::min(from, kFarthestMove);
           to < std::min(base.steps.size(), from + kFarthestMove + 1); ++to) {
        if (to == from || to + 1 == from) continue;
        EraseStep(candidates.emplace_back(base), from);
        InsertStep(candidates.back(), to, base.steps[from]);
      }
    }
  }
  return candidates;
}

constexpr Edit kSimple[] = {DropTaskOrObject, DropStepOrInterrupt, DropTicks, MoveInterrupt,
                            ShortenWait};
constexpr Edit kPaired[] = {DropTwoSteps, DropStepAndChangePriority, DropStepAndMoveAnother};

}  // namespace

const std::span<const Edit> kSimpleEdits = kSimple;
const std::span<const Edit> kPairedEdits = kPaired;

SequenceSize SizeOf(Sequence sequence) {
  SequenceSize size = {.timed = TimedInterrupts(sequence).size(),
                       .interrupts = AllInterrupts(sequence).size()};
  StepCursor cursor;
  while (const std::optional<size_t> place = cursor.Next(sequence)) {
    size.events +=
        1 + std::ranges::count_if(sequence.steps[*place].interrupts, &Interrupt::operator bool);
  }
  // A wait without end is plainer than any but none.
  for (const Argument* wait : ArgumentsOf(sequence, ArgumentKind::kTicks)) {
    size.ticks += wait->value == kForever ? 1 : 2 * wait->value;
  }
  return size;
}

bool ComesBefore(const Sequence& a, const Sequence& b) {
  const auto key = [](Sequence sequence) {
    std::vector<Opcode> codes;
    for (const Step& step : sequence.steps) {
      codes.push_back(step.action.code);
      for (const Interrupt& interrupt : step.interrupts) {
        if (interrupt) codes.push_back(interrupt.action.code);
      }
    }
    // Which operations it has says more about the code that runs than their order does.
    const std::set<Opcode, std::greater<>> used(codes.begin(), codes.end());
    std::vector<int> tasks;
    for (const Argument* task : ArgumentsOf(sequence, ArgumentKind::kTask))
      tasks.push_back(task->value);
    return std::tuple(SizeOf(sequence), used.size(), used, codes, tasks);
  };
  return key(a) < key(b);
}

}  // namespace ctxfuzz
