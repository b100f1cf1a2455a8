// An operation with its arguments, and its result, in the oracle's own terms.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "oracle/scheduler/state/operations.h"
#include "oracle/task.h"

namespace ctxfuzz {

inline constexpr int kSemaphores = 3;
inline constexpr int kMutexes = 3;

// A priority, counted up from the least urgent that the kernel has, whichever way its numbers run.
enum class Urgency : uint8_t {};

inline constexpr uint8_t kForever = 0xff;

struct Call {
  Opcode code = Opcode::kWork;
  TaskId task{};       // The one that it acts on.
  Urgency urgency{};   // To create it with, or to set.
  uint8_t object = 0;  // The semaphore or mutex.
  uint8_t ticks = 0;   // The delay or timeout.

  bool operator==(const Call&) const = default;
};

// Each task's call in progress.
using Calls = std::array<Call, kMaxTasks>;

// A status or a count, as the row's `returns` says.
enum class CallResult : uint8_t {
  kFailed = 0,
  kSucceeded = 1,
  kTooLarge = 0xfe,  // A count that no rule gives.
  kAny = 0xff,       // A rule's answer where kernels differ.
};

// From what the binding's function returned.
constexpr CallResult ResultOf(Opcode code, uint32_t returned) {
  const Returns kind = OperationOf(code).returns;
  if (kind == Returns::kNothing) return CallResult::kAny;
  if (kind == Returns::kStatus) return returned != 0 ? CallResult::kSucceeded : CallResult::kFailed;
  return static_cast<CallResult>(returned < 0xfe ? returned : 0xfe);
}

constexpr bool Agree(CallResult a, CallResult b) {
  return a == b || a == CallResult::kAny || b == CallResult::kAny;
}

// "take semaphore 1, timeout 3". `priority` is the call's urgency in the kernel's own numbers.
std::string Describe(const Call& call, int priority);

}  // namespace ctxfuzz
