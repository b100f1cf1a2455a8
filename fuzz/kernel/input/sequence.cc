#include "fuzz/kernel/input/sequence.h"

#include <algorithm>

namespace ctxfuzz {

bool HasInterrupts(const Sequence& sequence) {
  return std::ranges::any_of(sequence.steps, [](const Step& step) {
    return std::ranges::any_of(step.interrupts, &Interrupt::operator bool);
  });
}

FamilySet FamiliesOf(const Sequence& sequence) {
  FamilySet families = Bit(ApiFamily::kCore);
  for (const Step& step : sequence.steps) {
    families |= Bit(OperationOf(step.action.code).family);
    for (const Interrupt& interrupt : step.interrupts)
      families |= Bit(OperationOf(interrupt.action.code).family);
  }
  return families;
}

int CoresOf(const Sequence& sequence) {
  Core last{};
  for (const Step& step : sequence.steps) {
    const bool needs_two = step.overlaps || OperationOf(step.action.code).Is(kNeedsCores);
    last = std::max({last, step.core, Core{needs_two}});
    for (const Swap& swap : step.swaps) last = std::max({last, swap.core, swap.from});
    for (const Interrupt& interrupt : step.interrupts) last = std::max(last, interrupt.core);
  }
  return Index(last) + 1;
}

bool StepCursor::IsAt(const Sequence& sequence, size_t place) {
  // The end of a loop is passed only on the way to the next step, so look ahead.
  StepCursor ahead = *this;
  const std::optional<size_t> next = ahead.Next(sequence);
  if (reach() > place || (next && ahead.reach() <= place)) return false;
  next_ = place;
  loop_at_ = kNoLoop;
  return true;
}

// A loop inside the body of another is skipped.
std::optional<size_t> StepCursor::Next(const Sequence& sequence) {
  while (next_ < sequence.steps.size()) {
    const uint32_t at = next_++;
    const Step& step = sequence.steps[at];
    if (!step.is_loop()) return at;
    if (loop_at_ == kNoLoop) {
      loop_at_ = at;
      laps_left_ = step.laps;
    }
    if (loop_at_ != at) continue;
    if (laps_left_-- == 0) {
      loop_at_ = kNoLoop;
    } else {
      next_ = at - std::min<uint32_t>(at, step.loop_length);
    }
  }
  return std::nullopt;
}

}  // namespace ctxfuzz
