#include "fuzz/kernel/run/snapshot.h"

#include <algorithm>
#include <cstring>

#include "guest/harness/mailbox.h"

namespace ctxfuzz {
namespace {

// Where handlers keep their frames. Restoring it makes even uninitialised reads repeat.
constexpr uint32_t kMainStackRestored = 1024;

uint32_t HeapEnd(const RunContext& run) {
  uint32_t end = 0;
  std::memcpy(&end, run.memory.At(run.guest.heap_break, sizeof end), sizeof end);
  return std::clamp<uint32_t>(end, run.guest.data_end, CF_STACKS_BASE);
}

// Puts the pattern back wherever the snapshot has no bytes for.
void ClearStacks(RunContext& run, const StackChecker& saved) {
  if (std::exchange(run.stacks_spoilt, false)) {
    return run.FillStack(saved.layout().base, saved.layout().end());
  }
  const StackChecker& now = run.state.oracle.stacks();
  for (TaskSet rest = now.allocated(); rest != 0; rest &= rest - 1) {
    const TaskId task = First(rest);
    const auto [low, top] = now.extent(task);
    const bool covered = (saved.allocated() & Bit(task)) != 0 && saved.extent(task).low <= low &&
                         top <= saved.extent(task).top;
    if (!covered) run.FillStack(low, top);
  }
}

}  // namespace

Snapshot TakeSnapshot(RunContext& run) {
  Snapshot snapshot = {run.state, run.machine->Save()};
  if (run.probe) snapshot.monitors = run.probe->Save();
  snapshot.ranges = {{CF_DATA_BASE, HeapEnd(run) - CF_DATA_BASE},
                     {CF_RAM_BASE + CF_RAM_SIZE - kMainStackRestored, kMainStackRestored}};
  const StackChecker& stacks = run.state.oracle.stacks();
  for (TaskSet rest = stacks.allocated(); rest != 0; rest &= rest - 1) {
    const auto [low, top] = stacks.extent(First(rest));
    snapshot.ranges.push_back({low, top - low});
  }
  size_t total = 0;
  for (const auto [address, size] : snapshot.ranges) total += size;
  snapshot.bytes.reserve(total);
  for (const auto [address, size] : snapshot.ranges) {
    const uint8_t* bytes = run.memory.At(address, size);
    snapshot.bytes.insert(snapshot.bytes.end(), bytes, bytes + size);
  }
  return snapshot;
}

void RestoreSnapshot(RunContext& run, const Snapshot& snapshot) {
  // The heap that the last run added must be as fresh for this one.
  const uint32_t saved_end = snapshot.ranges[0].address + snapshot.ranges[0].size;
  if (const uint32_t end = HeapEnd(run); end > saved_end) {
    std::memset(run.machine->Ram(saved_end, end - saved_end), 0, end - saved_end);
  }
  ClearStacks(run, snapshot.state.oracle.stacks());
  const uint8_t* bytes = snapshot.bytes.data();
  for (const auto [address, size] : snapshot.ranges) {
    std::memcpy(run.machine->Ram(address, size), bytes, size);
    bytes += size;
  }
  run.machine->Restore(*snapshot.machine);
  run.state = snapshot.state;
  if (run.probe)
    snapshot.monitors ? run.probe->Restore(*snapshot.monitors) : run.probe->Begin(true);
}

}  // namespace ctxfuzz
