#pragma once

#include <optional>

#include "emu/machine.h"
#include "oracle/scheduler/refinement.h"

namespace ctxfuzz {

// The reference kernel's variables, in the memory of `machine`.
std::optional<ConcreteKernel> FindConcreteKernel(const Image& image, Machine& machine);

}  // namespace ctxfuzz
