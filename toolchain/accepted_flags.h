// A firmware's flags are for its own compiler, which may even be a vendor's patched one.
#pragma once

#include "base/result.h"
#include "base/text.h"
#include "emu/target.h"
#include "toolchain/config.h"

namespace ctxfuzz {

// Moves those of `flags` that the compiler of `config` rejects to `dropped`, unless they are there
// already. Each compiler is asked about each flag once. Safe to call from several threads.
Status DropRejectedFlags(const Target& target, const Config& config, Words& flags, Words& dropped);

}  // namespace ctxfuzz
