#include "fuzz/kernel/run/interrupt_check.h"

#include "oracle/context/registers.h"

namespace ctxfuzz {

void InterruptCheck::Reset() { depths_ = {}; }

const RegisterFile& InterruptCheck::Record(Machine& machine, TaskId task) {
  std::vector<RegisterFile>& snapshots = snapshots_[Slot(task)];
  size_t& depth = depths_[Slot(task)];
  if (depth == snapshots.size()) snapshots.emplace_back();
  machine.ReadRegisters(snapshots[depth]);
  return snapshots[depth++];
}

// Not every return is a resumption. A task may be starting, or coming back from SVC, or the kernel
// may return to a trampoline of its own first. So it counts as one if sp or pc is as recorded.
std::optional<Failure> InterruptCheck::Compare(Machine& machine, TaskId task, uint32_t last_step) {
  const std::vector<RegisterFile>& snapshots = snapshots_[Slot(task)];
  size_t& depth = depths_[Slot(task)];
  if (depth == 0) return std::nullopt;
  machine.ReadRegisters(now_);
  size_t match = depth;
  while (match > 0 && snapshots[match - 1].values[kSp] != now_.values[kSp]) --match;
  if (match == 0 && snapshots[depth - 1].values[kPc] != now_.values[kPc]) return std::nullopt;
  depth = (match == 0 ? depth : match) - 1;
  const RegisterFile& before = snapshots[depth];
  // If the FP context is gone altogether, so are its registers.
  const RegisterMask changed =
      Differences(before.values, now_.values, before.live & ~exempt_) | (before.live & ~now_.live);
  if (changed == 0) return std::nullopt;
  Failure failure = RegisterFailure(task, Across::kInterrupt, before, now_, changed, last_step);
  if ((before.live & ~now_.live) != 0) {
    failure.explanation = {"it had an FP context, and came back without one"};
  }
  return failure;
}

}  // namespace ctxfuzz
