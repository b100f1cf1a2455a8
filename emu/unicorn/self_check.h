// Some releases of Unicorn compute wrong results in ways that would pass for a guest's bugs.
#pragma once

#include "base/result.h"

namespace ctxfuzz {

// Runs a short Thumb-2 program through the paths that are known to go wrong: a TLB miss, a device,
// a memory watch and an alarm, each inside an IT block. It takes about a millisecond.
Status CheckUnicorn();

}  // namespace ctxfuzz
