// What tasks and interrupt handlers ask of a kernel, in the oracle's own terms.
#pragma once

#include <bit>
#include <cstdint>
#include <string>

namespace ctxfuzz {

inline constexpr int kMaxTasks = 32;
inline constexpr int kSemaphores = 3;
inline constexpr int kMutexes = 3;

enum class TaskId : uint8_t {};
// The processor is idle, or runs a task of the kernel's own.
inline constexpr TaskId kNoTask{0xff};

constexpr int Index(TaskId id) { return static_cast<int>(id); }

// Bit i stands for task i.
using TaskSet = uint32_t;
constexpr TaskSet Bit(TaskId id) { return TaskSet{1} << Index(id); }
constexpr TaskId First(TaskSet set) { return static_cast<TaskId>(std::countr_zero(set)); }

// A priority, counted up from the least urgent that the kernel has, whichever way its numbers run.
enum class Urgency : uint8_t {};

inline constexpr uint8_t kForever = 0xff;

enum class CallKind : uint8_t {
  kWork,  // Leaves the kernel alone.
  kCreate,
  kExit,
  kYield,
  kSuspend,
  kResume,
  kSetPriority,
  kSwitchTo,
  kDelay,
  kTake,
  kGive,
  kLockMutex,
  kUnlockMutex,
  kLockScheduler,
  kUnlockScheduler,
  kTick,  // Only from a handler, which may also give and resume.
};
inline constexpr int kCallKinds = static_cast<int>(CallKind::kTick) + 1;

struct Call {
  CallKind kind = CallKind::kWork;
  TaskId task{};       // The one that it acts on.
  Urgency urgency{};   // To create it with, or to set.
  uint8_t object = 0;  // The semaphore or mutex.
  uint8_t ticks = 0;   // The delay or timeout.
};

// "take semaphore 1, timeout 3". `priority` is the call's urgency in the kernel's own numbers.
std::string Describe(const Call& call, int priority);

}  // namespace ctxfuzz
