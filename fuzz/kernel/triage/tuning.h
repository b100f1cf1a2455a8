// What a short run over an image tells the mutator.
#pragma once

#include "fuzz/kernel/build/kernel_build.h"
#include "fuzz/kernel/input/mutator.h"

namespace ctxfuzz {

// A mutator that knows how long this build's operations take, and the constants in its code. A
// port that misbehaves for one value of a register has that value in it somewhere.
Result<Mutator> TuneMutator(const KernelBuild& build);

// Whether `address` is in ctxfuzz's own harness, rather than in the code under test.
bool InHarness(const Image& image, uint32_t address);

bool IsBuiltInBinding(const std::string& file);

}  // namespace ctxfuzz
