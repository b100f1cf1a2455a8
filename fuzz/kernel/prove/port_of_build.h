// Finds in a build what a proof needs to know of it.
#pragma once

#include "fuzz/kernel/build/kernel_build.h"
#include "oracle/proof/port.h"

namespace ctxfuzz {

// How a kernel's PendSV handler learns who runs. Each is a symbol, perhaps with "+OFFSET".
struct SchedulerSymbols {
  std::string current;  // The variable that points to the running task's control block.
  std::string next;     // One that points to the next task's, or a function that sets `current`.
};

// For a kernel that it knows, `given` may be empty. The error says why no proof can be tried.
Result<proof::Port> PortOfBuild(const KernelUnderTest& kernel, const KernelBuild& build,
                                const SchedulerSymbols& given);

}  // namespace ctxfuzz
