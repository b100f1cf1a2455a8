#pragma once

#include <cstdint>

#include "oracle/failure.h"
#include "oracle/task.h"

namespace ctxfuzz {

enum class Across : uint8_t { kCall, kSwitch, kInterrupt };

// `task` (kNoTask for a handler) had `before` and came back with `after`, which differ in
// `changed`.
Failure RegisterFailure(TaskId task, Across across, const RegisterFile& before,
                        const RegisterFile& after, RegisterMask changed, uint32_t last_step);

}  // namespace ctxfuzz
