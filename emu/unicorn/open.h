// The machine that runs on Unicorn.
#pragma once

#include <memory>
#include <string>

#include "emu/machine.h"

namespace ctxfuzz {

// At the image's entry point. Neither `image` nor `options` needs to outlive the call.
Result<std::unique_ptr<Machine>> OpenMachine(const Target& target, const Image& image,
                                             const MachineOptions& options = {});

// "2.1.2", as linked.
std::string UnicornVersion();

// Whether this Unicorn lets RAM be marked not executable, which makes stores far faster.
bool UnicornIsTuned();

}  // namespace ctxfuzz
