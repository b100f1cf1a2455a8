// The rule for calls: what a task holds in its callee-saved registers and on its stack is still
// there when the call returns. This seeds those through the task's mailbox, and compares them.
#pragma once

#include <cstdint>
#include <optional>

#include "emu/machine.h"
#include "fuzz/kernel/input/sequence.h"
#include "fuzz/kernel/run/failure.h"
#include "guest/harness/mailbox.h"

namespace ctxfuzz {

// How much of the caller's own stack, just above sp, tasks.S fills.
inline constexpr uint32_t kCanarySize = 8;

// For a task that uses the FPU as `float_use` says.
RegisterMask PreservedByCalls(uint32_t float_use);

// Fills in all of the mailbox's input but the function, its return address and `in_sp`, which must
// be set already. The arguments get values that differ from step to step.
void SeedCall(cf_mailbox& mailbox, TaskId task, uint32_t step, const Op& op);

// `exempt` are registers that the build reserves.
std::optional<Failure> CheckCall(Machine& machine, const cf_mailbox& mailbox, TaskId task,
                                 RegisterMask exempt, uint32_t last_step);

}  // namespace ctxfuzz
