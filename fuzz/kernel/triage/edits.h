// Small changes to a sequence, for shrinking it and for finding its neighbours.
#pragma once

#include <functional>
#include <vector>

#include "base/random.h"
#include "fuzz/kernel/input/sequence.h"
#include "fuzz/kernel/run/guest.h"
#include "fuzz/kernel/run/timeline.h"

namespace ctxfuzz {

// Both keep each loop around the steps that it had.
void EraseStep(Sequence& sequence, size_t place);
void InsertStep(Sequence& sequence, size_t place, const Step& step);

// False if the step has no room. It goes last.
bool AddInterrupt(Step& step, const Interrupt& interrupt);

// The interrupts that come after a number of instructions, and not at rest.
std::vector<Place> TimedInterrupts(const Sequence& sequence);

inline Interrupt& InterruptAt(Sequence& sequence, Place place) {
  return sequence.steps[place.step].interrupts[place.interrupt];
}

// The things that an argument can name. All parameters that name a task are one kind, and so on.
enum class ArgumentKind : uint8_t { kTask, kPriority, kSemaphore, kMutex, kTicks, kOther };

// Those of tasks' calls and of handlers' alike.
std::vector<Argument*> ArgumentsOf(Step& step, ArgumentKind kind);
std::vector<Argument*> ArgumentsOf(Sequence& sequence, ArgumentKind kind);

// Each `a` becomes `b`, and each `b` becomes `a`.
void SwapValues(Sequence& sequence, ArgumentKind kind, int a, int b);

// With one thing changed at random.
Sequence Neighbor(Sequence sequence, const Guest& guest, bool preemptive, Random& random);

// With a few things changed at random, which seldom make it longer.
Sequence Variant(Sequence sequence, const Guest& guest, bool preemptive, Random& random);

// A short one of a few tasks and objects, whose interrupts come at rest.
Sequence UnrelatedSequence(const Guest& guest, bool preemptive, FamilySet families, Random& random);

}  // namespace ctxfuzz
