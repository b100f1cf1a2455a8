// Counts what the code under test does, one instruction at a time. The harness is left out.
#pragma once

#include <cstdint>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "bench/compilers/timing.h"
#include "fuzz/kernel/run/runner.h"

namespace ctxfuzz::bench {

struct Tally {
  uint64_t instructions = 0;  // With those whose condition fails.
  uint64_t loads = 0;         // In words. A smaller access is one too.
  uint64_t stores = 0;
  uint64_t cycles = 0;      // Zero on a core without timings.
  uint64_t masked = 0;      // The most instructions in a row that began with interrupts masked.
  uint32_t task_stack = 0;  // The most bytes used on one stack, from where the kernel found sp.
  uint32_t handler_stack = 0;
  std::map<const Symbol*, uint64_t> by_function;  // Instructions.
};

// Whether `function` is part of the kernel, of its binding or of a library, and not of the harness.
bool IsUnderTest(const Symbol& function);

// Subclasses open and close it as events go by.
class Meter : public RunObserver {
 public:
  Meter(const Target& target, const Image& image)
      : target_(target), image_(image), timing_(TimingOf(target)) {}

  // Without `stacks`, only handlers' stacks are measured.
  void Attach(Machine& machine, const StackLayout* stacks);

  void OnOpen(Machine& machine, const StackLayout& stacks) override { Attach(machine, &stacks); }
  void OnEvent(const TimelineEvent&) override {}
  void OnInstruction(uint32_t pc) override;
  void OnAccess(const MemoryAccess& access) override;
  void OnException(int exception, Origin origin) override;
  void OnReturn(bool to_thread) override;

  // It counts only in between.
  void Open();
  void Close();
  void Reset();

  const Tally& tally() const { return tally_; }
  // The first and the last instruction of the longest masked stretch.
  std::pair<uint32_t, uint32_t> masked_ends() const { return masked_ends_; }

 protected:
  const Machine& machine() const { return *machine_; }
  // Charges the last instruction for its jump, now that `next_pc` is known to follow it.
  void Settle(uint32_t next_pc);

 private:
  struct Site {
    const Symbol* function = nullptr;  // Null in the harness.
    uint32_t size = 0;
    uint32_t cycles = 0;
    Jumps jumps = Jumps::kNever;
    uint32_t it_length = 0;  // For IT, the instructions in its block.
    bool stores_exclusively = false;
  };
  struct Extent {
    uint32_t low = UINT32_MAX;
    uint32_t high = 0;
  };

  const Site& SiteAt(uint32_t pc);
  void CountMasked(uint32_t pc, uint64_t instructions);
  void Touch(uint32_t address, bool is_sp);

  const Target& target_;
  const Image& image_;
  const Timing* timing_;
  Machine* machine_ = nullptr;
  const StackLayout* stacks_ = nullptr;
  std::unordered_map<uint32_t, Site> sites_;
  std::unordered_set<uint32_t> in_it_blocks_;

  bool open_ = false;
  const Site* running_ = nullptr;  // Null unless it is counted.
  uint32_t running_pc_ = 0;
  uint64_t masked_run_ = 0;
  uint32_t masked_from_ = 0;
  std::pair<uint32_t, uint32_t> masked_ends_;
  std::map<int, Extent> extents_;  // By task, or below zero by the mode of a handler.
  Tally tally_;
};

}  // namespace ctxfuzz::bench
