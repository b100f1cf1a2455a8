// The tasks' stacks, which the harness owns. Each lies between two guard zones. Guards and unused
// stack hold a pattern, so a stray write shows without a hook on memory, which would be slow.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "emu/machine.h"
#include "fuzz/kernel/run/failure.h"
#include "oracle/scheduler/state/calls.h"

namespace ctxfuzz {

class Stacks {
 public:
  // A call is never made with less than `reserve` bytes of a stack's `size` left.
  Stacks(Machine& machine, uint32_t size, uint32_t reserve);

  // Takes the present as the state that `Reset` returns to. Only task 0 has a stack.
  void Save();
  void Reset();

  // Hands a stack out, `trim` doublewords shorter than it could be.
  void Allocate(TaskId id, uint32_t trim);
  // From now on, nothing may write to it.
  void Release(TaskId id);

  uint32_t bottom(TaskId id) const;
  uint32_t top(TaskId id) const { return slots_[Index(id)].top; }

  // The sp for a call `depth` doublewords below `entry_sp`, or as far as there is room.
  uint32_t Descend(TaskId id, uint32_t entry_sp, uint32_t depth);

  // The task in whose stack or guards `sp` is, if any.
  TaskId Nearest(uint32_t sp) const;
  bool Holds(TaskId id, uint32_t sp) const {
    return (allocated_ & Bit(id)) != 0 && bottom(id) <= sp && sp <= top(id);
  }

  // Looks for a write to the guards of `tasks`, or to those of their stacks that are released.
  std::optional<Failure> Check(TaskSet tasks = ~TaskSet{0}) const;

 private:
  struct Slot {
    uint32_t top = 0;
    uint32_t low_water = 0;  // Nothing correct has written below this.
  };

  std::optional<uint32_t> FirstWritten(uint32_t begin, uint32_t end) const;
  void Fill(uint32_t begin, uint32_t end);

  Machine& machine_;
  uint32_t size_;
  uint32_t reserve_;
  uint32_t stride_;
  std::vector<uint8_t> pattern_;
  std::array<Slot, kMaxTasks> slots_;
  TaskSet allocated_ = 0;
  TaskSet used_ = 0;
  mutable bool spoilt_ = false;  // Something wrote where only a full refill will reach.
  Slot saved_slot_;
  std::vector<uint8_t> saved_bytes_;
};

}  // namespace ctxfuzz
