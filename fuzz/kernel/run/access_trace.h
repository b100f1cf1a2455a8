// Each instruction of a run, with the RAM that it read and wrote. It knows nothing of a kernel's
// data. A run takes some ten times as long with it.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "fuzz/kernel/run/runner.h"

namespace ctxfuzz {

struct TracedAccess {
  uint32_t address;
  uint8_t size;
  bool write;
  bool on_stack;  // A task's or the handlers'.
  bool writes_zero = false;
};

struct TracedInstruction {
  uint64_t time;  // The machine's, once it has run. An alarm for this time comes right after it.
  uint32_t pc;
  uint32_t step;  // How many tasks' calls had begun.
  // The call or the interrupt that it is part of, as an index into the timeline, or -1. A switch
  // belongs to whichever began last.
  int32_t event;
  TaskId task;         // That has the processor, or was interrupted. kNoTask while idle.
  uint8_t depth;       // Of exceptions, PendSV and SVC included.
  bool interruptible;  // By the more urgent line that calls the kernel, just before it.
  uint32_t first_access;
  uint8_t access_count;
  Core core{};  // With several, `event`, `task` and `depth` mean nothing.
};

// Give it to RunnerOptions as the observer, with a timeline, and call `Clear` before each run.
class AccessTrace final : public RunObserver {
 public:
  // Past this many, the rest of a run is left out.
  static constexpr size_t kMaxInstructions = 1 << 20;

  void Clear();

  const std::vector<TracedInstruction>& instructions() const { return instructions_; }
  // Those to the harness's mailboxes are among them.
  std::span<const TracedAccess> AccessesOf(const TracedInstruction& instruction) const {
    return std::span(accesses_).subspan(instruction.first_access, instruction.access_count);
  }

 private:
  bool IsStack(uint32_t address) const;

  void OnOpen(Machine& machine, const StackLayout& stacks) override;
  void OnEvent(const TimelineEvent& event) override;
  void OnInstruction(uint32_t pc) override;
  void OnAccess(const MemoryAccess& access) override;
  void OnException(int exception, Origin origin) override;
  void OnReturn(bool to_thread) override;

  Machine* machine_ = nullptr;
  StackLayout stacks_{};
  std::vector<TracedInstruction> instructions_;
  std::vector<TracedAccess> accesses_;
  uint32_t step_ = 0;
  int32_t events_ = 0;
  int32_t event_ = -1;
  std::vector<int32_t> interrupted_events_;
  TaskId task_{};
};

}  // namespace ctxfuzz
