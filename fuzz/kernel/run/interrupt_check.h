// The rule for interrupts: they are invisible. The whole register file is recorded when code is
// interrupted, and compared when it resumes. This knows nothing of the kernel's data.
#pragma once

#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "emu/machine.h"
#include "fuzz/kernel/run/failure.h"

namespace ctxfuzz {

class InterruptCheck {
 public:
  explicit InterruptCheck(RegisterMask exempt) : exempt_(exempt) {}

  void Reset();

  // `task` is the one whose stack is in use, or kNoTask for a Cortex-M's handlers.
  const RegisterFile& Record(Machine& machine, TaskId task);
  std::optional<Failure> Compare(Machine& machine, TaskId task, uint32_t last_step);

  // The task has ended, or was resumed in a way that we could not follow. Returns how many of its
  // records were never compared.
  size_t Forget(TaskId task) { return std::exchange(depths_[Slot(task)], 0); }

 private:
  static int Slot(TaskId task) { return task == kNoTask ? kMaxTasks : Index(task); }

  RegisterMask exempt_;
  // A handler that runs on a task's stack can be interrupted in its turn. Entries past the depth
  // are kept for their memory.
  std::array<std::vector<RegisterFile>, kMaxTasks + 1> snapshots_;
  std::array<size_t, kMaxTasks + 1> depths_{};
  RegisterFile now_;
};

}  // namespace ctxfuzz
