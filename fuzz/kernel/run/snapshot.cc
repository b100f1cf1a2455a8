#include "fuzz/kernel/run/snapshot.h"

#include <algorithm>
#include <cstring>

#include "guest/harness/mailbox.h"

namespace ctxfuzz {
namespace {

// Where handlers keep their frames. Restoring it makes even uninitialised reads repeat.
constexpr uint32_t kMainStackRestored = 1024;
// Of RAM that is all zeros after booting, a heap or a stack may grow into this much at each end.
constexpr uint32_t kZerosSaved = 8 * 1024;

uint32_t HeapEnd(const RunContext& run) {
  uint32_t end = 0;
  std::memcpy(&end, run.memory.At(run.guest.heap_break, sizeof end), sizeof end);
  return std::clamp<uint32_t>(end, run.guest.data_end, run.guest.mailboxes);
}

// The middle of each long stretch of zeros.
std::vector<AddressRange> UnusedParts(const Machine& machine, const AddressRange& ram) {
  std::vector<AddressRange> parts;
  const uint8_t* const first = machine.Ram(ram.begin, ram.size);
  const uint8_t* const last = first + ram.size;
  for (const uint8_t* zeros = std::find(first, last, 0); zeros != last;) {
    const uint8_t* const end = std::find_if(zeros, last, [](uint8_t byte) { return byte != 0; });
    if (const auto size = static_cast<uint32_t>(end - zeros); size > 2 * kZerosSaved)
      parts.push_back(
          {ram.begin + static_cast<uint32_t>(zeros - first) + kZerosSaved, size - 2 * kZerosSaved});
    zeros = std::find(end, last, 0);
  }
  return parts;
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

std::vector<AddressRange> RangesToSave(const RunContext& run) {
  const auto tasks = static_cast<uint32_t>(
      run.traits.reference || run.traits.many_tasks ? kMaxTasks : CF_KERNEL_TASKS);
  std::vector<AddressRange> ranges = {{run.guest.mailboxes, tasks * CF_MAILBOX_SIZE}};
  if (run.traits.board) {
    for (const AddressRange& ram : run.image.map().ram) {
      if (ram.begin == run.guest.harness_base) continue;
      std::ranges::copy(Without({ram}, UnusedParts(*run.machine, ram)), std::back_inserter(ranges));
    }
    return ranges;
  }
  for (const Section& section : run.image.sections()) {
    if (section.name == ".privileged_data") ranges.push_back(section.range);
  }
  const int stacks = run.target.thumb_only() || !run.traits.preemptive ? 1 : 3;
  for (int i = 0; i < stacks * run.guest.cores(); ++i) {
    const uint32_t top = run.image.map().stack_top - i / stacks * CF_CORE_STACKS_SIZE -
                         i % stacks * CF_MODE_STACK_SIZE;
    ranges.push_back({top - kMainStackRestored, kMainStackRestored});
  }
  return ranges;
}

Snapshot TakeSnapshot(RunContext& run) {
  Snapshot snapshot = {run.state, run.machine->Save()};
  if (run.probe) snapshot.monitors = run.probe->Save();
  const uint32_t data = run.guest.harness_base + (CF_DATA_BASE - CF_HARNESS_BASE);
  snapshot.ranges = {{data, HeapEnd(run) - data}};
  snapshot.ranges.insert(snapshot.ranges.end(), run.saved_ranges.begin(), run.saved_ranges.end());
  const StackChecker& stacks = run.state.oracle.stacks();
  for (TaskSet rest = stacks.allocated(); rest != 0; rest &= rest - 1) {
    const auto [low, top] = stacks.extent(First(rest));
    snapshot.ranges.push_back({low, top - low});
  }
  size_t total = 0;
  for (const auto [address, size] : snapshot.ranges) total += size;
  snapshot.bytes.reserve(total);
  for (const auto [address, size] : snapshot.ranges) {
    const uint8_t* bytes = run.machine->Ram(address, size);
    snapshot.bytes.insert(snapshot.bytes.end(), bytes, bytes + size);
  }
  return snapshot;
}

void RestoreSnapshot(RunContext& run, const Snapshot& snapshot) {
  // The heap that the last run added must be as fresh for this one.
  const uint32_t saved_end = snapshot.ranges[0].end();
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
