// What an operation can take. Parsing, drawing and passing an argument follow from its row.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "oracle/scheduler/state/objects.h"

namespace ctxfuzz {

enum class Parameter : uint8_t {
  kNone,
  kNewTask,        // An id that is free. The binding also gets its entry point and its stack.
  kTask,           // One that exists.
  kSuspendedTask,  // The same, though a suspended one is of more use.
  kJoinedTask,     // The same, but it may end while the call is in progress.
  kReadyTask,
  kCaller,
  kPriority,
  kSemaphore,
  kMutex,
  kMutexToUnlock,  // In place of the operation, if the caller holds it.
  kQueue,
  kFlagGroup,
  kTimer,
  kStream,
  kTimeout,
  kDelay,
  kLostTicks,
  kBits,
  kAwaitedBits,
  kFlagsMode,
  kNotifyAction,
  kTakeMode,
  kClearMode,
  kPeriod,
  kCallback,
  kBlock,
  kSize,
  kTriggerLevel,
  kAgo,
  kCores,  // A bit for each.
  // A message's number, a position in a stream, a tick count or a period. The operation's rule
  // works it out from the calls before.
  kSerial,
};
inline constexpr int kMaxParameters = 4;

// The values of kFlagsMode are made of these.
inline constexpr uint8_t kWaitForAll = 1;
inline constexpr uint8_t kClearOnExit = 2;

enum class NotifyAction : uint8_t { kSetBits, kOverwrite, kWriteIfRead, kIncrement, kNone };

// The member of a Call that holds an argument.
enum class CallField : uint8_t {
  kNone,
  kTask,
  kUrgency,
  kObject,
  kTicks,
  kValue,
  kOption,
  kSerial
};

struct ParameterRow {
  Parameter parameter;
  CallField field = CallField::kNone;
  std::string_view key{};  // In a sequence. Empty for one that a sequence does not name.
  uint8_t low = 0;
  uint8_t high = 0;
  std::string_view words{};  // For its values, from 0 up, if they are not numbers.
  bool passed = true;        // To the binding.
};

inline constexpr auto kParameters = [] {
  using enum Parameter;
  using F = CallField;
  return std::to_array<ParameterRow>({
      {.parameter = kNone, .passed = false},
      {kNewTask, F::kTask, "task", 0, UINT8_MAX},
      {kTask, F::kTask, "task", 0, UINT8_MAX},
      {kSuspendedTask, F::kTask, "task", 0, UINT8_MAX},
      {kJoinedTask, F::kTask, "task", 0, UINT8_MAX},
      {kReadyTask, F::kTask, "task", 0, UINT8_MAX},
      {kCaller, F::kTask},
      {kPriority, F::kUrgency, "priority"},
      {kSemaphore, F::kObject, "semaphore", 0, kSemaphores - 1},
      {kMutex, F::kObject, "mutex", 0, kMutexes - 1},
      {kMutexToUnlock, F::kObject, "unlock", 0, kMutexes - 1, "", false},
      {kQueue, F::kObject, "queue", 0, kQueues - 1},
      {kFlagGroup, F::kObject, "group", 0, kFlagGroups - 1},
      {kTimer, F::kObject, "timer", 0, kTimers - 1},
      {kStream, F::kObject, "stream", 0, kStreams - 1},
      {kTimeout, F::kTicks, "timeout", 0, 254},
      {kDelay, F::kTicks, "ticks", 0, 254},
      {kLostTicks, F::kValue, "ticks", 1, 3},
      {kBits, F::kValue, "bits", 1, kAllFlags},
      {kAwaitedBits, F::kOption, "await", 1, kAllFlags},
      {kFlagsMode, F::kOption, "mode", 0, 3, "any all any-and-clear all-and-clear"},
      {kNotifyAction, F::kOption, "action", 0, 4, "set overwrite write-if-read increment none"},
      {kTakeMode, F::kOption, "mode", 0, 1, "decrement clear"},
      {kClearMode, F::kOption, "clear", 0, 2, "on-exit on-entry never"},
      {kPeriod, F::kValue, "period", 1, 254},
      {kCallback, F::kOption, "callback", 0, 5, "nothing give send set-flags resume stop", false},
      {kBlock, F::kValue, "block", 0, kBlocks - 1},
      {kSize, F::kValue, "size", 1, kLongestWrite},
      {kTriggerLevel, F::kValue, "level", 1, kStreamSizes[0]},
      {kAgo, F::kValue, "ago", 0, 3, "", false},
      {kCores, F::kValue, "cores", 1, 15},
      {kSerial, F::kSerial},
  });
}();

constexpr const ParameterRow& RowOf(Parameter parameter) {
  return kParameters[static_cast<int>(parameter)];
}

}  // namespace ctxfuzz
