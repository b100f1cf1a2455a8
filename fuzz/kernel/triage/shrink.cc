#include "fuzz/kernel/triage/shrink.h"

#include "fuzz/kernel/input/first_sequences.h"
#include "fuzz/kernel/run/planner.h"
#include "fuzz/kernel/triage/core_shrink.h"
#include "fuzz/kernel/triage/diagnosis.h"
#include "fuzz/kernel/triage/edits.h"
#include "fuzz/kernel/triage/signature.h"
#include "fuzz/kernel/triage/smaller.h"

namespace ctxfuzz {
namespace {

// In guest instructions, so that the outcome is the same on every machine.
constexpr uint64_t kShrinkInstructions = 50'000'000;
// Loops are written out once a run has no more steps than this: a few for each task.
constexpr size_t kMostUnrolled = 3 * size_t{kMaxTasks};
// Past this many steps, trying each pair of them costs more than it is likely to gain.
constexpr size_t kMostForPairs = 24;
// In instructions. A task or a waiter less makes a kernel's loops that much shorter.
constexpr int kFarthestRetime = 64;
constexpr int kWanderings = 3000;
// For normalising: its guest instructions, and how many variants in a row may bring nothing.
constexpr uint64_t kNormalizeInstructions = 25'000'000;
constexpr int kFruitlessVariants = 30000;
constexpr int kLongestWalk = 1000;  // Then it starts again from the best.

template <size_t kPlace>
void DropHeldValue(Step& step) {
  std::shift_left(step.held.begin() + kPlace, step.held.end(), 1);
  step.held.back() = {};
}

// Each makes a step plainer in one way.
constexpr void (*kSimplifications[])(Step&) = {
    [](Step& step) {
      if (!step.is_loop()) step = {step.action, step.interrupts};
    },
    [](Step& step) { step.interrupts = {}; },
    [](Step& step) {
      step.interrupts = {step.interrupts[1], step.interrupts[2]};
    },
    [](Step& step) {
      step.interrupts = {step.interrupts[0], step.interrupts[2]};
    },
    [](Step& step) { step.interrupts[2] = {}; },
    [](Step& step) { step.values = Values::kTagged, step.mask = 0, step.half = {}; },
    [](Step& step) { step.value = 0; },
    DropHeldValue<7>,
    DropHeldValue<6>,
    DropHeldValue<5>,
    DropHeldValue<4>,
    DropHeldValue<3>,
    DropHeldValue<2>,
    DropHeldValue<1>,
    DropHeldValue<0>,
    [](Step& step) { step.mask &= 0x00ff; },
    [](Step& step) { step.mask &= 0xff00; },
    [](Step& step) { step.mask &= 0x0f0f; },
    [](Step& step) { step.mask &= 0xf0f0; },
    [](Step& step) { step.mask &= 0x3333; },
    [](Step& step) { step.mask &= 0xcccc; },
    [](Step& step) { step.mask &= 0x5555; },
    [](Step& step) { step.mask &= 0xaaaa; },
    [](Step& step) { step.depth = 0; },
    [](Step& step) { step.depth /= 2; },
    [](Step& step) { step.stack_trim = 0; },
    [](Step& step) { step.integer_only = false; },
    [](Step& step) { step.padded = false; },
    [](Step& step) { step.action = {}; },
    [](Step& step) { step.laps /= 2; },
    [](Step& step) { step.laps -= step.laps / 4; },
    [](Step& step) { step.laps -= step.laps / 16; },
    [](Step& step) { step.laps -= step.laps / 64; },
    [](Step& step) { step.laps -= step.laps != 0 ? 1 : 0; },
    [](Step& step) {
      for (Interrupt& interrupt : step.interrupts) interrupt.uses_fpu = false;
    },
    [](Step& step) {
      for (Interrupt& interrupt : step.interrupts) {
        if (interrupt.line == Line::kHigh) interrupt.line = Line::kLow;
      }
    },
    [](Step& step) {
      for (Interrupt& interrupt : step.interrupts) interrupt.again /= 2;
    },
    [](Step& step) {
      for (Interrupt& interrupt : step.interrupts)
        interrupt.after = interrupt ? Interrupt::kAtRest : 0;
    },
    [](Step& step) { step.interrupts[0].after = step.interrupts[0] ? Interrupt::kAtRest : 0; },
    [](Step& step) { step.interrupts[1].after = step.interrupts[1] ? Interrupt::kAtRest : 0; },
    [](Step& step) { step.interrupts[2].after = step.interrupts[2] ? Interrupt::kAtRest : 0; },
};

Opcode LastCall(Triage& triage, const Sequence& sequence) {
  Opcode last = Opcode::kWork;
  for (const TimelineEvent& event : triage.Timeline(sequence)) {
    const bool begins =
        event.kind == TimelineEvent::Kind::kCall || event.kind == TimelineEvent::Kind::kInterrupt;
    if (begins && event.call.code != Opcode::kWork) last = event.call.code;
  }
  return last;
}

// Whether each such argument is within its range, to which the planner would otherwise raise it.
bool IsAsWritten(const Sequence& sequence) {
  const auto in_range = [](const Action& action) {
    for (int i = 0; i < kMaxParameters; ++i) {
      const ParameterRow& row = RowOf(OperationOf(action.code).parameters[i]);
      if (row.low != 0 && action.arguments[i].value < row.low) return false;
    }
    return true;
  };
  return std::ranges::all_of(sequence.steps, [&](const Step& step) {
    return in_range(step.action) &&
           std::ranges::all_of(step.interrupts, in_range, &Interrupt::action);
  });
}

class Shrinker {
 public:
  Shrinker(Triage& triage, FailingRun failing, std::function<bool(const Sequence&)> allowed)
      : triage_(triage),
        allowed_(std::move(allowed)),
        best_(std::move(failing)),
        limit_(triage.work() + kShrinkInstructions) {}

  FailingRun Prune() {
    // Whatever these show is plain enough. In a scheduler they could show another fault.
    if (best_.failure.kind != FindingKind::kSchedule && best_.failure.kind != FindingKind::kState) {
      for (const Sequence& plain : SmokeSequences(triage_.build().traits.preemptive)) {
        if (plain == best_.sequence || Try(plain)) break;
      }
    }
    Try({best_.sequence.steps});
    do {
      Resolve();
    } while (RemoveSteps() || SimplifySteps());
    return best_;
  }

  // Once the sequence is short there is little room for another fault, and the symptom may change.
  FailingRun Shrink() {
    Prune();
    any_symptom_ = true;
    do {
      Resolve();
    } while (RemoveSteps() || SimplifySteps() || TrySmaller(kSimpleEdits, false) ||
             LowerArguments() || ReplaceDelay() || TryHarder());
    return Finish();
  }

  // Of the many sequences that show one fault, looks for the first in a fixed order, so that where
  // the search happened to meet it matters little. With `freely`, the run may come to go wrong in
  // another call.
  FailingRun Normalize(bool freely) {
    limit_ = triage_.work() + kNormalizeInstructions / (freely ? 1 : 2);
    any_symptom_ = true;

    if (!freely) last_call_ = LastCall(triage_, best_.sequence);
    while (FindEarlierVariant()) {
      do {
        Resolve();
      } while (RemoveSteps() || SimplifySteps() || TrySmaller(kSimpleEdits, false) ||
               TrySmaller(kSimpleEdits, true));
    }
    limit_ = triage_.work() + kShrinkInstructions / 10;
    LowerPriorities();
    return Finish();
  }

 private:
  FailingRun Finish() {
    limit_ = triage_.work() + kShrinkInstructions / 10;
    Resolve();
    LowerArguments();
    Renumber();
    return best_;
  }

  bool Spent() const { return triage_.work() > limit_; }

  bool Accepts(const Sequence& candidate, const std::optional<Failure>& failure) {
    if (!failure || (best_.failure.registers & ~failure->registers) != 0) return false;
    const bool same = failure->kind == best_.failure.kind && failure->rule == best_.failure.rule;
    const bool alike = any_symptom_ && IsOfScheduler(*failure) && IsOfScheduler(best_.failure);
    return (same || alike) && (!last_call_ || LastCall(triage_, candidate) == last_call_) &&
           (!allowed_ || allowed_(candidate));
  }

  bool Try(const Sequence& candidate) {
    if (candidate == best_.sequence || Spent()) return false;
    const std::optional<Failure> failure = triage_.Judge(candidate);
    if (!Accepts(candidate, failure)) return false;
    best_ = {candidate, *failure};
    return true;
  }

  // Bits, modes, sizes, callbacks and the like. For each, the lowest value is the plainest.
  bool LowerArguments() {
    bool improved = false;
    for (size_t i = 0; i < ArgumentsOf(best_.sequence, ArgumentKind::kOther).size(); ++i) {
      const int own = ArgumentsOf(best_.sequence, ArgumentKind::kOther)[i]->value;
      for (const int value : std::set{0, 1, 2, own / 2}) {
        if (value >= own) break;
        Sequence candidate = best_.sequence;
        ArgumentsOf(candidate, ArgumentKind::kOther)[i]->value = static_cast<int16_t>(value);
        if (!IsAsWritten(candidate) || !Try(candidate)) continue;
        improved = true;
        break;
      }
    }
    return improved;
  }

  // A delay that only lets a tick come takes two lines of the story, and the tick alone one.
  bool ReplaceDelay() {
    for (size_t i = 1; i < best_.sequence.steps.size(); ++i) {
      if (best_.sequence.steps[i] != Step{{Opcode::kDelay, {{{1}}}}}) continue;
      Sequence candidate = best_.sequence;
      EraseStep(candidate, i);
      if (AddInterrupt(candidate.steps[i - 1], TickAfter(Interrupt::kAtRest)) && Try(candidate))
        return true;
    }
    return false;
  }

  bool TryHarder() {
    if (best_.sequence.steps.size() > kMostForPairs) return false;
    last_call_ = LastCall(triage_, best_.sequence);
    const bool improved =
        TrySmaller(kPairedEdits, false) || TrySmaller(kSimpleEdits, true) || Wander();
    last_call_.reset();
    return improved;
  }

  // Where no one edit helps, goes from one failing neighbour to the next until one is shorter.
  bool Wander() {
    const size_t events = SizeOf(best_.sequence).events;
    const bool preemptive = triage_.build().traits.preemptive;
    Sequence here = best_.sequence;
    const uint64_t limit = std::min(limit_, triage_.work() + kShrinkInstructions / 5);
    for (int i = 0; i < kWanderings && events > 2 && triage_.work() < limit; ++i) {
      const Sequence next = Neighbor(here, triage_.guest(), preemptive, random_);
      const size_t size = SizeOf(next).events;
      if (size < events && Try(next)) return true;
      const bool near = size == events || size == events + 1;
      if (near && next != here && Accepts(next, triage_.Judge(next))) here = next;
    }
    return false;
  }

  // Walks among failing variants that are hardly longer. True once it has found a shorter one.
  bool FindEarlierVariant() {
    const bool preemptive = triage_.build().traits.preemptive;
    const size_t events = SizeOf(best_.sequence).events;
    Sequence here = best_.sequence;
    for (int i = 0; i < kFruitlessVariants && events > 1 && !Spent(); ++i) {
      if (i % kLongestWalk == 0) here = best_.sequence;
      const Sequence next = Variant(here, triage_.guest(), preemptive, random_);
      const size_t size = SizeOf(next).events;
      const bool grows = size > SizeOf(here).events;
      if (size > events + 2 || next == here || (grows && random_.Percent(75)) ||
          !Accepts(next, triage_.Judge(next))) {
        continue;
      }
      here = next;
      if (size > events || !ComesBefore(next, best_.sequence)) continue;
      const FailingRun before = best_;
      if (!Try(next)) continue;
      Resolve();
      here = best_.sequence;
      if (!ComesBefore(here, before.sequence)) {
        best_ = before;
      } else if (SizeOf(here).events < events) {
        return true;
      } else {
        i = 0;
      }
    }
    return false;
  }

  // Each as little urgent as the fault allows, alone or with all that equal it.
  void LowerPriorities() {
    const Guest& guest = triage_.guest();
    const auto lower = [&](size_t place, bool with_equals) {
      Sequence candidate = best_.sequence;
      std::vector<Argument*> moved = ArgumentsOf(candidate, ArgumentKind::kPriority);
      Argument* const chosen = moved[place];
      const Argument own = *chosen;
      std::erase_if(moved,
                    [&](Argument* other) { return with_equals ? *other != own : other != chosen; });
      for (int value = guest.binding.least_urgent;
           own.by == Selector::kExact && (own.value - value) * guest.priority_direction() > 0;
           value += guest.priority_direction()) {
        for (Argument* argument : moved) argument->value = static_cast<int16_t>(value);
        if (Try(candidate)) return true;
      }
      return false;
    };
    for (bool lowered = true; lowered;) {
      lowered = false;
      for (size_t i = 0; i < ArgumentsOf(best_.sequence, ArgumentKind::kPriority).size(); ++i) {
        lowered |= lower(i, false) || lower(i, true);
      }
    }
  }

  // A change moves the instructions that an interrupt is aimed at. Nearest first.
  bool TryRetimed(const Sequence& candidate) {
    for (const Place place : TimedInterrupts(candidate)) {
      Sequence retimed = candidate;
      uint16_t& after = InterruptAt(retimed, place).after;
      const int own = after;
      const std::shared_ptr<const Snapshot> before = triage_.RunTo(candidate, place.step);
      for (int i = 1; i <= 2 * kFarthestRetime && before != nullptr && !Spent(); ++i) {
        const int moved = own + (i % 2 != 0 ? -(i + 1) / 2 : i / 2);
        if (moved < 0) continue;
        after = static_cast<uint16_t>(moved);
        if (triage_.FailsFrom(*before, retimed) && Try(retimed)) return true;
      }
    }
    return false;
  }

  bool RemoveSteps() {
    bool improved = false;
    for (size_t count = std::bit_floor(best_.sequence.steps.size()); count > 0; count /= 2) {
      for (size_t end = best_.sequence.steps.size(); end >= count;) {
        Sequence candidate = best_.sequence;
        for (size_t i = end; i-- > end - count;) EraseStep(candidate, i);
        const bool removed = Try(candidate);
        improved |= removed;
        end = std::min(end - (removed || count > 2 ? count : 1), best_.sequence.steps.size());
      }
    }
    return improved;
  }

  bool SimplifySteps() {
    bool improved = false;
    for (const auto simplify : kSimplifications) {
      Sequence all = best_.sequence;
      std::ranges::for_each(all.steps, simplify);
      improved |= Try(all);
      for (size_t i = 0; i < best_.sequence.steps.size(); ++i) {
        for (Sequence candidate = best_.sequence; simplify(candidate.steps[i]), Try(candidate);) {
          improved = true;
        }
      }
    }
    return improved;
  }

  bool TrySmaller(std::span<const Edit> edits, bool retime) {
    if (retime && TimedInterrupts(best_.sequence).empty()) return false;
    const SequenceSize size = SizeOf(best_.sequence);
    std::vector<TaskId> callers(best_.sequence.steps.size(), kNoTask);
    for (const TimelineEvent& event : triage_.Timeline(best_.sequence)) {
      if (event.kind == TimelineEvent::Kind::kCall && event.place) {
        callers[event.place->step] = event.task;
      }
    }
    for (const Edit edit : edits) {
      for (const Sequence& candidate : edit(best_.sequence, callers)) {
        const SequenceSize smaller = SizeOf(candidate);
        const bool fewer =
            std::tie(smaller.events, smaller.timed) < std::tie(size.events, size.timed);
        if (retime ? fewer && TryRetimed(candidate) : smaller < size && Try(candidate)) {
          return true;
        }
      }
    }
    return false;
  }

  // Replaces each action with the call that it became, so that it keeps its meaning when others
  // go. Drops the steps that the run does not reach, and writes out short loops.
  void Resolve() {
    Sequence looped = best_.sequence;
    Sequence unrolled = {{}, looped.clock};
    std::map<Action*, std::optional<Action>> made;
    std::map<size_t, size_t> copies;  // The latest in `unrolled` of each step.
    for (const TimelineEvent& event : triage_.Timeline(best_.sequence)) {
      if (!event.place) continue;
      Step& step = looped.steps[event.place->step];
      const bool from_task = event.kind == TimelineEvent::Kind::kCall;
      if (from_task) {
        copies[event.place->step] = unrolled.steps.size();
        unrolled.steps.push_back(step);
      }
      const auto action_of = [&](Step& of) {
        return from_task ? &of.action : &of.interrupts[event.place->interrupt].action;
      };
      const Action action = ActionOf(triage_.guest(), event.call);
      *action_of(unrolled.steps[copies.at(event.place->step)]) = action;
      auto& known = made.try_emplace(action_of(step), action).first->second;
      if (known != action) known.reset();
    }
    for (const auto& [asked, action] : made) *asked = action.value_or(*asked);
    const bool fits = unrolled.steps.size() <= std::max(kMostUnrolled, looped.steps.size());
    if (!fits || !Try(unrolled)) Try(looped);
  }

  // In the order in which they are first named, where the fault allows. Task 0 is the first.
  void Renumber() {
    using enum ArgumentKind;
    for (const ArgumentKind kind : {kTask, kSemaphore, kMutex}) {
      int next = kind == kTask ? 1 : 0;
      for (size_t i = 0; i < ArgumentsOf(best_.sequence, kind).size(); ++i) {
        Sequence candidate = best_.sequence;
        const int own = ArgumentsOf(candidate, kind)[i]->value;
        if (own < next) continue;
        SwapValues(candidate, kind, own, next);
        if (own == next || Try(candidate) || TryRetimed(candidate)) ++next;
      }
    }
  }

  Triage& triage_;
  std::function<bool(const Sequence&)> allowed_;
  FailingRun best_;
  uint64_t limit_;
  bool any_symptom_ = false;

  // While edits make up calls or arguments, the run must still go wrong in this call. Otherwise
  // they would lead to any fault that is easier to show.
  std::optional<Opcode> last_call_;
  Random random_{1};
};

}  // namespace

FailingRun Shrink(Triage& triage, FailingRun failing,
                  const std::function<bool(const Sequence&)>& allowed) {
  if (triage.guest().cores() > 1) return ShrinkAmongCores(triage, std::move(failing));
  FailingRun shrunk = Shrinker(triage, std::move(failing), allowed).Shrink();
  // Other checks point at an instruction, which names the fault whatever the sequence. A long loop
  // leaves the budget room for too few variants.
  if (!IsOfScheduler(shrunk.failure) || SizeOf(shrunk.sequence).events > kMostUnrolled)
    return shrunk;
  // Such a wide search also comes upon any other fault that is easier to show.
  std::optional<Result<Diagnosis>> own;
  for (const bool freely : {true, false}) {
    FailingRun normal = Shrinker(triage, shrunk, allowed).Normalize(freely);
    if (normal.sequence == shrunk.sequence) break;
    if (!own) own = Diagnose(triage, shrunk);
    const Result<Diagnosis> other = Diagnose(triage, normal);
    if (own->ok() && other.ok() && MayBeOneFault(**own, *other)) return normal;
  }
  return shrunk;
}

FailingRun Prune(Triage& triage, FailingRun failing) {
  return Shrinker(triage, std::move(failing), {}).Prune();
}

}  // namespace ctxfuzz
