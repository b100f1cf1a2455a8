// What a compiler's maintainers ask first: which flags, which versions, and which pass.
#pragma once

#include <string>

#include "fuzz/compiler/run/trial.h"

namespace ctxfuzz::programs {

struct Investigation {
  Words failing;  // The installed versions of the family, by name.
  Words passing;
  std::string pass;  // "tailcallelim", "-fschedule-insns2". Empty when no optional one is to blame.
};

// `config` without the flags that the failure does not need, and at -O2 if that will do. Flags
// that change the source's meaning stay.
Result<Config> MinimiseFlags(const Program& program, const Config& config, const Failure& failure);

// Fills in the versions.
Status FindVersions(const Program& program, const Config& config, const Failure& failure, int jobs,
                    Investigation& investigation);

// The optional pass without which the failure goes away: the one that is wrong, or that exposes
// what is. Clang is bisected with -opt-bisect-limit, and GCC by its -fno- and -fdisable- flags.
Result<std::string> FindFailingPass(const Program& program, const Trial& failing,
                                    const Failure& failure);

}  // namespace ctxfuzz::programs
