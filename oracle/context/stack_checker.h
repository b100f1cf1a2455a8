// The rules for stacks. The harness owns them, and each lies between two guard zones. Guards and
// unused stack hold a pattern, so a stray write shows without a hook on memory, which would be
// slow.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "oracle/context/events.h"
#include "oracle/failure.h"

namespace ctxfuzz {

struct StackLayout {
  // More than the largest frame that one instruction pushes, vpush {d0-d15}, and a scribble below.
  static constexpr uint32_t kGuardSize = 288;
  static constexpr uint8_t kPattern = 0xa5;

  uint32_t base;
  uint32_t size;     // Of each stack.
  uint32_t reserve;  // A call is never made with less left than this.

  uint32_t stride() const { return size + 2 * kGuardSize; }
  uint32_t end() const { return base + kMaxTasks * stride(); }
  uint32_t bottom(TaskId id) const { return base + Index(id) * stride() + kGuardSize; }
  // The task in whose stack or guards `address` is, if any.
  TaskId Nearest(uint32_t address) const {
    const uint32_t index = (address - base) / stride();
    return index < kMaxTasks ? static_cast<TaskId>(index) : kNoTask;
  }
};

class StackChecker {
 public:
  struct Extent {
    uint32_t low = 0;  // Nothing correct has written below this.
    uint32_t top = 0;
  };

  explicit StackChecker(const StackLayout& layout) : layout_(layout) {}

  // A new task gets its stack, `trim` doublewords shorter than it could be.
  void OnCreate(TaskId id, uint32_t trim);
  // The task has ended and been switched out. Its extent must hold the pattern from now on.
  void OnRelease(TaskId id) { allocated_ &= ~Bit(id); }
  // The task may use its stack down to `address`.
  void OnUse(TaskId id, uint32_t address) {
    uint32_t& low = extents_[Index(id)].low;
    low = std::max(layout_.bottom(id), std::min(low, address));
  }

  // `when` completes "task 2 ... with sp outside its stack".
  std::optional<Failure> CheckSp(TaskId id, uint32_t sp, uint32_t pc, const char* when) const;
  std::optional<Failure> OnTaskStart(TaskId id, uint32_t sp, uint32_t pc) const;
  // On entry to a function that is written in C and is external.
  static std::optional<Failure> OnFunctionEntry(std::string_view name, uint32_t sp,
                                                uint32_t caller);

  // Looks for a write to the guards of `tasks`, or to those of their stacks that are released.
  std::optional<Failure> CheckMemory(const Memory& memory, TaskSet tasks = ~TaskSet{0}) const;

  const StackLayout& layout() const { return layout_; }
  const Extent& extent(TaskId id) const { return extents_[Index(id)]; }
  TaskSet allocated() const { return allocated_; }

 private:
  StackLayout layout_;
  std::array<Extent, kMaxTasks> extents_;
  TaskSet allocated_ = 0;
  TaskSet used_ = 0;
};

// The first word from `begin` to `end` that does not hold the pattern.
std::optional<uint32_t> FirstWritten(const Memory& memory, uint32_t begin, uint32_t end);

}  // namespace ctxfuzz
