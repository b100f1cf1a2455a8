#include "oracle/context/switch_checker.h"

#include <utility>

#include "oracle/context/register_failure.h"
#include "oracle/context/registers.h"

namespace ctxfuzz {
namespace {

RegisterFile RegistersAt(const SwitchEvent& event) {
  RegisterFile file;
  event.registers.ReadRegisters(file);
  file.values[kFpscr] &= kFpscrControlBits;
  return file;
}

}  // namespace

uint32_t SwitchChecker::OnEntry(const SwitchEvent& event, FloatUse float_use) {
  RegisterFile file = RegistersAt(event);
  file.live &= PreservedByCalls(float_use) & ~exempt_;
  saved_[static_cast<TaskId>(file.values[0] % kMaxTasks)] = file;
  arriving_[Index(event.core)] = static_cast<TaskId>(file.values[1] % kMaxTasks);
  return file.values[kLr] & ~1U;
}

// Whatever this lets pass is still compared when the task's own call returns.
std::optional<Failure> SwitchChecker::OnReturn(const SwitchEvent& event) {
  const std::optional<TaskId> task = std::exchange(arriving_[Index(event.core)], std::nullopt);
  const auto saved = task ? saved_.extract(*task) : decltype(saved_)::node_type();
  if (saved.empty()) return std::nullopt;
  const RegisterFile& before = saved.mapped();
  const RegisterFile after = RegistersAt(event);
  if ((before.values[kLr] & ~1U) != after.values[kPc]) return std::nullopt;
  // With another task's sp, it is that task that has come back, and the scheduler's check says so.
  for (const auto& [id, other] : saved_) {
    if (other.values[kSp] == after.values[kSp]) return std::nullopt;
  }
  const RegisterMask changed = Differences(before.values, after.values, before.live & after.live);
  if (changed == 0) return std::nullopt;
  return RegisterFailure(*task, Across::kSwitch, before, after, changed, event.step);
}

}  // namespace ctxfuzz
