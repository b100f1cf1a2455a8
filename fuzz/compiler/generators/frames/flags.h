// Most compiler bugs in frames need a flag or a core that few people use, so each file is built
// with a few drawn from a broad table.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "base/random.h"
#include "fuzz/compiler/generators/frames/function.h"
#include "toolchain/config.h"

namespace ctxfuzz::programs::frames {

struct Draw {
  Config plain;               // The compiler, the level, the instruction set and the float ABI.
  std::vector<Words> extras;  // Each is one uncommon option.

  Config Whole() const;
};

// The options that a compiler was seen to refuse, by RefusalKey.
using Refusals = std::set<std::string>;
std::string RefusalKey(const Target& target, const Config& plain, const Words& extra);

Draw DrawConfig(const Target& target, const Compiler& compiler, const Refusals& refusals,
                Random& random);

// Asks the compiler what `config` makes of `target`.
Result<Dialect> FindDialect(const Target& target, const Config& config);

}  // namespace ctxfuzz::programs::frames
