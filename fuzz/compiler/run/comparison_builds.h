// Other builds of the same program, to compare a suspect with.
#pragma once

#include <string_view>
#include <vector>

#include "toolchain/config.h"

namespace ctxfuzz::programs {

// Those of `flags` that change what the source means, or what its inline assembly may say.
Words SemanticFlags(const Words& flags);

// The first installed compiler of each family, at `level`, with `suspect`'s SemanticFlags.
std::vector<Config> ComparisonBuilds(const Config& suspect, std::string_view level);

}  // namespace ctxfuzz::programs
