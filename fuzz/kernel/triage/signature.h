// The name of a fault, which stays the same across seeds, builds and edits elsewhere.
#pragma once

#include "fuzz/kernel/triage/diagnosis.h"

namespace ctxfuzz {

Cause CauseOf(const SourceFrame& frame);

// Whether they are of one kind. The refinement sees a wrong schedule a little sooner than the
// tasks do, so those two count as one.
bool SameFamily(const Failure& a, const Failure& b);
bool IsOfScheduler(const Failure& failure);

// The rule that `failure` breaks. Which task runs and what calls return are one rule, and so is
// the refinement, since chance decides in which of those ways a fault first shows.
std::string BrokenRule(const Image& image, const Failure& failure);

// "schedule-cf-take-3fa1c2": of the kind, the registers, the broken rule, and the first cause's
// function and variable. `kernel` is the name of the kernel.
std::string SignatureOf(const std::string& kernel, const Image& image, const Failure& failure,
                        const Diagnosis& diagnosis);

// The signature that names only the symptom, as those of earlier releases do. Users' mutes hold
// such ones, so it never changes.
std::string SymptomSignatureOf(const std::string& kernel, const Failure& failure);

}  // namespace ctxfuzz
