// Makes a failing sequence as small and as plain as it can be.
#pragma once

#include "fuzz/kernel/triage/triage.h"

namespace ctxfuzz {

// The smallest sequence found that breaks the same rule, with each step as the call that it
// became. Where equal values hid some of the lost registers, it shows them all.
// A failure of the scheduler is also normalised, so that most sequences with one fault end as one.
// `allowed`, if given, may turn down a sequence that fails.
FailingRun Shrink(Triage& triage, FailingRun failing,
                  const std::function<bool(const Sequence&)>& allowed = {});

// The first and quickest part of that: it only leaves things out, and keeps the very symptom.
FailingRun Prune(Triage& triage, FailingRun failing);

}  // namespace ctxfuzz
