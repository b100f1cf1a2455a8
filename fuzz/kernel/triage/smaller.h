// The ways to tell a sequence's story with less in it, beyond leaving out a step.
#pragma once

#include <span>
#include <vector>

#include "fuzz/kernel/input/sequence.h"

namespace ctxfuzz {

// Smaller is better, in this order.
struct SequenceSize {
  size_t events = 0;  // Steps and interrupts, with loops unrolled.
  size_t timed = 0;   // Interrupts that do not come at rest.
  size_t interrupts = 0;
  size_t ticks = 0;  // Of all delays and timeouts.

  auto operator<=>(const SequenceSize&) const = default;
};

SequenceSize SizeOf(Sequence sequence);

// A fixed order: the smaller first, and among equals by their operations.
bool ComesBefore(const Sequence& a, const Sequence& b);

// Gives candidates, not all of them smaller. `callers` has the task that took each step.
using Edit = std::vector<Sequence> (*)(const Sequence& sequence, std::span<const TaskId> callers);

// Their candidates grow in number with the length of the sequence, and with its square.
extern const std::span<const Edit> kSimpleEdits;
extern const std::span<const Edit> kPairedEdits;

}  // namespace ctxfuzz
