// The rule for calls, applied right at a cooperative port's ctxSwitch. A lost register would
// otherwise first show as some consequence in the kernel's own C code.
#pragma once

#include <array>
#include <map>
#include <optional>

#include "oracle/context/events.h"
#include "oracle/failure.h"

namespace ctxfuzz {

class SwitchChecker {
 public:
  explicit SwitchChecker(RegisterMask exempt) : exempt_(exempt) {}

  // At the first instruction of ctxSwitch. Returns the address that it will come back to.
  uint32_t OnEntry(const SwitchEvent& event, FloatUse float_use);

  // At any address that `OnEntry` has returned.
  std::optional<Failure> OnReturn(const SwitchEvent& event);

  // The task that the switch in progress was asked to run.
  std::optional<TaskId> arriving(Core core) const { return arriving_[Index(core)]; }

  // The task is running, so it is in no switch.
  void Forget(TaskId task) {
    if (!saved_.empty()) saved_.erase(task);
  }

 private:
  RegisterMask exempt_;
  std::map<TaskId, RegisterFile> saved_;
  std::array<std::optional<TaskId>, kMaxCores> arriving_;
};

}  // namespace ctxfuzz
