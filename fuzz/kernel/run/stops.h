// What it means when the machine stops by itself: a fault, a failed assertion or a hang.
#pragma once

#include <string>

#include "arch/stop.h"
#include "emu/debug/image.h"
#include "emu/endless_loop.h"
#include "fuzz/kernel/run/failure.h"

namespace ctxfuzz {

// `users_kernel` is false for the reference kernel, which has no assertions.
Failure FaultFailure(const Image& image, const Stop& stop, bool users_kernel);

struct HangContext {
  bool users_kernel;
  bool masked;
  bool started;  // A task has run.
};
Failure HangFailure(const Image& image, const EndlessLoop& loop, const HangContext& context);

Failure AssertionFailure(const Image& image, uint32_t pc, std::string how);

// A task waits for a timeout that no tick will bring.
Failure StoppedTickFailure(bool ever_ran);

}  // namespace ctxfuzz
