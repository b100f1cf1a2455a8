#include "fuzz/kernel/triage/shrink.h"

#include "fuzz/kernel/input/first_sequences.h"
#include "fuzz/kernel/run/planner.h"

namespace ctxfuzz {
namespace {

// In guest instructions, so that the outcome is the same on every machine. About a second's work.
constexpr uint64_t kShrinkInstructions = 100'000'000;

// Each makes a step plainer in one way.
constexpr void (*kSimplifications[])(Step&) = {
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
    [](Step& step) { step.laps -= step.laps / 16; },
    [](Step& step) { step.laps -= step.laps != 0 ? 1 : 0; },
    [](Step& step) {
      for (Interrupt& interrupt : step.interrupts) {
        interrupt.uses_fpu = false;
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
};

class Shrinker {
 public:
  Shrinker(Triage& triage, FailingRun failing)
      : triage_(triage),
        best_(std::move(failing)),
        limit_(triage.counts().instructions + kShrinkInstructions) {}

  FailingRun Run() {
    for (const Sequence& plain : SmokeSequences(triage_.build().traits.preemptive)) {
      if (plain == best_.sequence || Try(plain)) break;
    }
    Try({best_.sequence.steps});
    while (RemoveSteps() || SimplifySteps()) {
    }
    limit_ = UINT64_MAX;
    Try(Resolved());
    return best_;
  }

 private:
  bool Try(const Sequence& candidate) {
    if (candidate == best_.sequence || triage_.counts().instructions > limit_) return false;
    const std::optional<Failure> failure = triage_.Judge(candidate);
    if (!failure || failure->kind != best_.failure.kind || failure->rule != best_.failure.rule ||
        (best_.failure.registers & ~failure->registers) != 0) {
      return false;
    }
    best_ = {candidate, *failure};
    return true;
  }

  bool RemoveSteps() {
    bool improved = false;
    for (size_t count = std::bit_floor(best_.sequence.steps.size()); count > 0; count /= 2) {
      for (size_t end = best_.sequence.steps.size(); end >= count;) {
        Sequence candidate = best_.sequence;
        candidate.steps.erase(candidate.steps.begin() + end - count, candidate.steps.begin() + end);
        const bool removed = Try(candidate);
        improved |= removed;
        end -= removed || count > 2 ? count : 1;
      }
    }
    return improved;
  }

  bool SimplifySteps() {
    bool improved = false;
    for (size_t i = 0; i < best_.sequence.steps.size(); ++i) {
      for (const auto simplify : kSimplifications) {
        for (Sequence candidate = best_.sequence; simplify(candidate.steps[i]), Try(candidate);) {
          improved = true;
        }
      }
    }
    return improved;
  }

  // With each action replaced by the call that it became. In a loop it may become several.
  Sequence Resolved() {
    Sequence sequence = best_.sequence;
    std::map<Action*, std::optional<Action>> made;
    for (const TimelineEvent& event : triage_.Timeline(best_.sequence)) {
      if (!event.place) continue;
      Step& step = sequence.steps[event.place->step];
      const bool from_task = event.kind == TimelineEvent::Kind::kCall;
      const Action action = ActionOf(triage_.guest(), event.call);
      auto& known = made.try_emplace(from_task ? &step.action
                                               : &step.interrupts[event.place->interrupt].action,
                                     action)
                        .first->second;
      if (known != action) known.reset();
    }
    for (const auto& [asked, action] : made) *asked = action.value_or(*asked);
    return sequence;
  }

  Triage& triage_;
  FailingRun best_;
  uint64_t limit_;
};

}  // namespace

FailingRun Shrink(Triage& triage, FailingRun failing) {
  return Shrinker(triage, std::move(failing)).Run();
}

}  // namespace ctxfuzz
