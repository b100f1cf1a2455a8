// An operation with its arguments, and its result, in the oracle's own terms.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "arch/core.h"
#include "oracle/scheduler/state/operations.h"
#include "oracle/task.h"

namespace ctxfuzz {

// A priority, counted up from the least urgent that the kernel has, whichever way its numbers run.
enum class Urgency : uint8_t {};

inline constexpr uint8_t kForever = 0xff;

struct Call {
  Opcode code = Opcode::kWork;
  TaskId task{};       // The one that it acts on.
  Urgency urgency{};   // To create it with, or to set.
  uint8_t object = 0;  // Among those of its kind.
  uint8_t ticks = 0;   // The delay or timeout.
  uint8_t value = 0;   // Bits, a size, a period or a block.
  uint8_t option = 0;
  uint32_t serial = 0;

  uint32_t Get(CallField field) const;
  void Set(CallField field, uint32_t number);
  bool operator==(const Call&) const = default;
};

// The number of its object among all kinds, or 0.
inline int ObjectOf(const Call& call) {
  const ObjectKind kind = OperationOf(call.code).object;
  return kind == ObjectKind::kNone ? 0 : ObjectNumber(kind, call.object);
}

// The list of waiters that it would join, or 0.
inline int WaitListOf(const Call& call) {
  if (call.code == Opcode::kThreadFlagsWait) return kThreadFlagWaiters;
  return OperationOf(call.code).Is(kSends) ? SendersOf(call.object) : ObjectOf(call);
}

// Each task's call in progress.
using Calls = std::array<Call, kMaxTasks>;

// A status or a count, as the row's `returns` says.
enum class CallResult : uint8_t {
  kFailed = 0,
  kSucceeded = 1,
  kTooLarge = 0xfe,  // A count that no rule gives, or contents that are damaged.
  kAny = 0xff,       // A rule's answer where kernels differ.
};

// From what the binding's function returned.
inline CallResult ResultOf(Opcode code, uint32_t returned) {
  const Returns kind = OperationOf(code).returns;
  if (kind == Returns::kNothing) return CallResult::kAny;
  if (kind == Returns::kStatus) return returned != 0 ? CallResult::kSucceeded : CallResult::kFailed;
  if (kind == Returns::kTicks || kind == Returns::kUrgency) returned %= 128;
  return static_cast<CallResult>(returned < 0xfe ? returned : 0xfe);
}

constexpr CallResult AsResult(int number) { return static_cast<CallResult>(number); }

constexpr bool Agree(CallResult a, CallResult b) {
  return a == b || a == CallResult::kAny || b == CallResult::kAny;
}

// "take semaphore 1, timeout 3". `priority` is the call's urgency in the kernel's own numbers.
std::string Describe(const Call& call, int priority);

// "message 7", or "nothing"
std::string Describe(Opcode code, CallResult result);

// "cores 0, 2"
std::string DescribeCores(CoreSet cores);

// "queue 1"
std::string DescribeObject(const Call& call);

}  // namespace ctxfuzz
