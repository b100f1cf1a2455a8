// From the solver's values to a sequence that fails on the emulator.
#pragma once

#include "fuzz/kernel/build/kernel_build.h"
#include "oracle/proof/proof.h"

namespace ctxfuzz {

// Empty if none of the sequences that are made from `example` fails.
Result<std::optional<Sequence>> Refute(const KernelBuild& build,
                                       const proof::Counterexample& example);

}  // namespace ctxfuzz
