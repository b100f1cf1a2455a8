#include "fuzz/kernel/run/switch_check.h"

#include "oracle/context/registers.h"

namespace ctxfuzz {
namespace {

RegisterFile Read(Machine& machine) {
  RegisterFile file;
  machine.ReadRegisters(file);
  file.values[kFpscr] &= kFpscrControlBits;
  return file;
}

}  // namespace

void SwitchCheck::Reset() {
  for (auto& saved : saved_) saved.reset();
  arriving_.reset();
}

uint32_t SwitchCheck::Enter(Machine& machine, RegisterMask preserved) {
  RegisterFile file = Read(machine);
  file.live &= preserved;
  saved_[file.values[0] % kMaxTasks] = file;
  arriving_ = static_cast<TaskId>(file.values[1] % kMaxTasks);
  return file.values[kLr] & ~1U;
}

std::optional<Failure> SwitchCheck::Leave(Machine& machine, uint32_t last_step) {
  const std::optional<TaskId> task = std::exchange(arriving_, std::nullopt);
  if (!task) return std::nullopt;
  const std::optional<RegisterFile> before = std::exchange(saved_[Index(*task)], std::nullopt);
  const RegisterFile after = Read(machine);
  if (!before || (before->values[kLr] & ~1U) != machine.pc()) return std::nullopt;
  // With another task's sp, it is that task that has come back, and the scheduler's check says so.
  for (const auto& other : saved_) {
    if (other && other->values[kSp] == after.values[kSp]) return std::nullopt;
  }
  const RegisterMask changed = Differences(before->values, after.values, before->live & after.live);
  if (changed == 0) return std::nullopt;
  return RegisterFailure(*task, Across::kSwitch, *before, after, changed, last_step);
}

}  // namespace ctxfuzz
