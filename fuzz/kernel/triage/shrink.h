// Makes a failing sequence as small and as plain as it can be.
#pragma once

#include "fuzz/kernel/triage/triage.h"

namespace ctxfuzz {

// The smallest sequence found that fails in the same way, with each step as the call that it
// became. Where equal values hid some of the lost registers, it shows them all.
FailingRun Shrink(Triage& triage, FailingRun failing);

}  // namespace ctxfuzz
