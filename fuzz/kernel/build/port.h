// The user's own context switch, under the reference kernel.
#pragma once

#include "fuzz/kernel/build/kernel_build.h"

namespace ctxfuzz {

// Tells a cooperative port from a preemptive one by the symbols that it defines in the first of
// `choices` that compiles it. The error names what the contract asks for and the port lacks.
Result<KernelUnderTest> KernelWithPort(const Words& files, const Words& flags,
                                       const std::vector<TargetConfig>& choices);

// Those that its files define, be it the user's or built in.
Result<std::vector<Symbol>> SymbolsOfPort(const KernelUnderTest& kernel, KernelBuild build);

// The axes of the matrix that a user's port can be asked to survive.
MatrixAxes PortAxes();

}  // namespace ctxfuzz
