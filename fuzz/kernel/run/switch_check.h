// The rule for calls, applied right at a cooperative port's ctxSwitch. A lost register would
// otherwise first show as some consequence in the kernel's own C code.
#pragma once

#include <array>
#include <optional>

#include "emu/machine.h"
#include "fuzz/kernel/run/failure.h"

namespace ctxfuzz {

class SwitchCheck {
 public:
  void Reset();

  // At the first instruction of ctxSwitch. Returns the address that it will come back to.
  // `preserved` is what it owes the task that is leaving.
  uint32_t Enter(Machine& machine, RegisterMask preserved);

  // At any address that `Enter` has returned.
  std::optional<Failure> Leave(Machine& machine, uint32_t last_step);

  std::optional<TaskId> arriving() const { return arriving_; }

  // The task is running, so it is in no switch.
  void Forget(TaskId task) { saved_[Index(task)].reset(); }

 private:
  std::array<std::optional<RegisterFile>, kMaxTasks> saved_;
  std::optional<TaskId> arriving_;
};

}  // namespace ctxfuzz
