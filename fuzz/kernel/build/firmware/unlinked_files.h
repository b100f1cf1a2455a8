// Tells the files of a kernel that its binding does not need from those of the application.
#pragma once

#include <vector>

#include "fuzz/kernel/build/firmware/closure.h"
#include "fuzz/kernel/build/firmware/compile_commands.h"

namespace ctxfuzz {

// Those of `files` that `recipe` lacks, and that are in the folder of a member of `closure` or
// below it. A folder that holds `main` or the reset handler is the application's.
std::vector<Unit> FindUnlinkedFiles(const std::vector<FirmwareFile>& files,
                                    const std::vector<ObjectSymbols>& objects,
                                    const Closure& closure, const Recipe& recipe);

}  // namespace ctxfuzz
