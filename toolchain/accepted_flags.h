// A firmware's flags are for its own compiler, which may even be a vendor's patched one.
#pragma once

#include "arch/target.h"
#include "base/result.h"
#include "base/text.h"
#include "toolchain/build.h"

namespace ctxfuzz {

// Moves those of the unit's flags that the compiler of `config` rejects to `dropped`, unless they
// are there already. Each compiler is asked about each flag once. Safe to call from several
// threads.
Status DropRejectedFlags(const Target& target, const Config& config, Unit& unit, Words& dropped);

}  // namespace ctxfuzz
