// How the oracle names tasks.
#pragma once

#include <bit>
#include <cstdint>

namespace ctxfuzz {

inline constexpr int kMaxTasks = 32;

enum class TaskId : uint8_t {};
// The processor is idle, runs a task of the kernel's own, or runs a handler.
inline constexpr TaskId kNoTask{0xff};

constexpr int Index(TaskId id) { return static_cast<int>(id); }

// Bit i stands for task i.
using TaskSet = uint32_t;
constexpr TaskSet Bit(TaskId id) { return TaskSet{1} << Index(id); }
constexpr TaskId First(TaskSet set) { return static_cast<TaskId>(std::countr_zero(set)); }

}  // namespace ctxfuzz
