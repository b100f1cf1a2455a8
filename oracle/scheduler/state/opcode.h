// The stable codes of the operations. operations.h has their rows.
#pragma once

#include <bitset>
#include <cstdint>

namespace ctxfuzz {

// A code and its row's name never change, and are never used again for something else.
enum class Opcode : uint8_t {
  kWork = 0,
  kCreate = 1,
  kExit = 2,
  kYield = 3,
  kSuspend = 4,
  kResume = 5,
  kSetPriority = 6,
  kSwitchTo = 7,
  kDelay = 8,
  kTake = 9,
  kGive = 10,
  kLockMutex = 11,
  kUnlockMutex = 12,
  kLockScheduler = 13,
  kUnlockScheduler = 14,
  kTick = 15,
  kCompute = 16,
  kIncrement = 17,
  kWorkInOtherState = 18,
  kSemaphoreCount = 19,
  kQueueSend = 20,
  kQueueSendToFront = 21,
  kQueueSendUrgent = 22,
  kQueueOverwrite = 23,
  kQueueReceive = 24,
  kQueuePeek = 25,
  kQueueReset = 26,
  kQueueCount = 27,
  kQueueSpace = 28,
  kQueuePrioritize = 29,
  kQueueDelete = 30,
  kFlagsSet = 31,
  kFlagsClear = 32,
  kFlagsGet = 33,
  kFlagsWait = 34,
  kFlagsSync = 35,
  kFlagsDelete = 36,
  kNotifyGive = 37,
  kNotify = 38,
  kNotifyTake = 39,
  kNotifyWait = 40,
  kNotifyClear = 41,
  kNotifyClearBits = 42,
  kThreadFlagsSet = 43,
  kThreadFlagsWait = 44,
  kThreadFlagsClear = 45,
  kTimerStart = 46,
  kTimerReset = 47,
  kTimerStop = 48,
  kTimerIsActive = 49,
  kTimerDelete = 50,
  kTimerCallback = 51,
  kPoolAllocate = 52,
  kPoolFree = 53,
  kPoolCount = 54,
  kPoolPrioritize = 55,
  kPoolDelete = 56,
  kBytePoolAllocate = 57,
  kBytePoolFree = 58,
  kBytePoolPrioritize = 59,
  kBytePoolDelete = 60,
  kStreamSend = 61,
  kStreamReceive = 62,
  kStreamCount = 63,
  kStreamSpace = 64,
  kStreamReset = 65,
  kStreamSetTrigger = 66,
  kStreamDelete = 67,
  kTerminate = 68,
  kJoin = 69,
  kAbortWait = 70,
  kDelayUntil = 71,
  kRaiseThreshold = 72,
  kRestoreThreshold = 73,
  kCatchUp = 74,
  kSleep = 75,
  kTickCount = 76,
  kGetPriority = 77,
  kIsReady = 78,
  kSemaphorePrioritize = 79,
  kSemaphoreDelete = 80,
  kMutexPrioritize = 81,
  kMutexDelete = 82,
  kMutexOwner = 83,
};

// Every code is below this.
inline constexpr int kOpcodeLimit = 84;

constexpr int Index(Opcode code) { return static_cast<int>(code); }

using OpcodeSet = std::bitset<kOpcodeLimit>;

}  // namespace ctxfuzz
