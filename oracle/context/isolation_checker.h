// What a port for an MPU promises each unprivileged task. It asks the MPU's settings, so a hole
// shows whether or not any task has tried it.
#pragma once

#include <optional>
#include <vector>

#include "arch/permissions.h"
#include "oracle/context/stack_checker.h"

namespace ctxfuzz {

struct IsolationContract {
  uint32_t task_memory = 0;  // That of task 0. The others follow.
  uint32_t task_memory_size = 0;
  std::vector<AddressRange> kernel_memory{};
};

// A task runs its own code, and no system call.
struct IsolationEvent {
  TaskId task;
  bool privileged;
  const Permissions* permissions;  // Null while the MPU is off.
  uint32_t stack_limit;
  uint32_t last_mpu_write = 0;  // The instruction to blame for a hole.
};

std::optional<Failure> CheckIsolation(const IsolationContract& contract, const StackChecker& stacks,
                                      const IsolationEvent& event);

}  // namespace ctxfuzz
