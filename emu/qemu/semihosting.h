// Arm's semihosting interface, by which a guest asks its host for something: a trap instruction,
// with the request's number in r0. A guest of ours may print and exit, and nothing else.
#pragma once

#include <cstdint>
#include <string>

#include "emu/debug/image.h"

namespace ctxfuzz {

// "SYS_SYSTEM", or the number if the specification has no such request.
std::string SemihostingName(uint32_t request);

// Whether a C library may need `request` in order to start, print or exit. SYS_OPEN is one, for the
// console, so its argument has to be looked at too.
bool IsConsoleRequest(uint32_t request);

// Whether the instruction at `address` is one of the BKPT, SVC and HLT that make a request.
bool IsSemihostingTrap(const Image& image, uint32_t address);

}  // namespace ctxfuzz
