// Raises the interrupts that an operation asks for, each after its count of instructions.
//
// Two limits keep runs like real life, where a tick is long and a kernel is quick: between two
// moments of rest there is at most one tick, and at most three interrupts that call the kernel.
// One that cannot be raised yet waits for the next rest.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "emu/machine.h"
#include "fuzz/kernel/input/sequence.h"

namespace ctxfuzz {

// As mailbox.h numbers them.
int LineOf(const OpInterrupt& interrupt);

class Injector {
 public:
  // Unless `ticks_regardless`, a tick is raised only while the guest has SysTick enabled.
  Injector(Machine& machine, const Target& target, bool ticks_regardless)
      : machine_(machine), target_(target), ticks_regardless_(ticks_regardless) {}

  bool TickEnabled() const { return ticks_regardless_ || machine_.SysTickEnabled(); }
  // So that whatever is waiting afterwards can wake an idle kernel.
  void DropDisabledTicks();

  void Reset() { state_ = {}; }

  // Starts counting for the interrupts of `op`.
  void Arm(const Op& op);
  // Adds one, which the next `RaiseWaiting` will raise.
  void Add(const OpInterrupt& interrupt);

  // The machine's alarm went off. Returns false if it is the watchdog: the kernel has not come to
  // rest in kWatchdog instructions.
  bool OnAlarm();

  // The kernel is at rest.
  void Rest();
  bool AnyWaiting() const { return state_.next < state_.count; }
  // Whether one has been raised whose handler has not started.
  bool AnyRaised() const { return state_.lines != decltype(state_.lines){}; }
  // Raises the next interrupt now. From a watched instruction, `at_once` puts it ahead of that.
  void RaiseWaiting(bool at_once);

  // One of ours is being taken, ahead of the instruction at `pc`.
  void NoteTaken(uint32_t pc) {
    if (state_.repeat_pc == 0) state_.repeat_pc = pc;
  }

  // The instruction at which a repeating interrupt wants to strike again, or 0.
  uint32_t repeat_pc() const { return state_.repeats > 0 ? state_.repeat_pc : 0; }
  // Returns whether it will, ahead of that instruction.
  bool Repeat();

  // The handler of `line` has started. Returns what it was raised for.
  OpInterrupt Take(uint32_t line);
  // When the one that was taken last became pending.
  uint64_t taken_was_raised() const { return raised_[taken_line_ % raised_.size()]; }

  // -O0 builds of real kernels take some 3,000 instructions for their longest calls.
  static constexpr uint64_t kWatchdog = 100000;

 private:
  struct State {
    std::array<OpInterrupt, 3> queue{};
    int next = 0;
    int count = 0;
    bool counting = false;
    int ticks = 0;  // Since the last rest.
    int kernel_calls = 0;
    std::array<OpInterrupt, 4> lines{};
    uint32_t repeat_pc = 0;
    int repeats = 0;
    OpInterrupt repeated{};
  };

  bool MayRaise(const OpInterrupt& interrupt) const;
  void Raise(const OpInterrupt& interrupt, bool at_once);
  void CountForNext();

  Machine& machine_;
  const Target& target_;
  bool ticks_regardless_;
  State state_;
  std::array<uint64_t, 4> raised_{};
  uint32_t taken_line_ = 0;
};

}  // namespace ctxfuzz
