// The kernel's objects that sequences use. guest/harness/ctxfuzz_binding.h has the same numbers.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace ctxfuzz {

// Every binding has this many semaphores, and as many mutexes. Those above are of special sorts.
inline constexpr int kOrdinaryObjects = 3;
inline constexpr int kBoundedSemaphore = 3;
inline constexpr int kBoundedSemaphoreLimit = 2;
inline constexpr int kSemaphores = 4;
inline constexpr int kRecursiveMutex = 3;
inline constexpr int kMutexWithoutInheritance = 4;
inline constexpr int kMutexes = 5;

inline constexpr int kQueues = 3;
inline constexpr int kLongestQueue = 4;
inline constexpr std::array<int, kQueues> kQueueLengths = {2, 1, kLongestQueue};

inline constexpr int kFlagGroups = 2;
inline constexpr int kAllFlags = 15;

inline constexpr int kTimers = 3;
constexpr bool IsPeriodic(int timer) { return timer % 2 == 1; }

// What is allocated goes by a number below kBlocks. The block pool has room for fewer. In the byte
// pool all fit at once but the last, which takes the whole pool.
inline constexpr int kBlocks = 6;
inline constexpr int kBlocksInPool = 2;
inline constexpr int kWholePool = kBlocks - 1;

inline constexpr int kStreams = 2;
inline constexpr int kMessageBuffer = 1;  // The other is a stream of bytes.
inline constexpr std::array<int, kStreams> kStreamSizes = {10, 20};
inline constexpr int kLongestWrite = 18;

enum class ObjectKind : uint8_t {
  kNone,
  kSemaphore,
  kMutex,
  kQueue,
  kFlags,
  kTimer,
  kBlockPool,
  kBytePool,
  kStream,
};

struct ObjectKindRow {
  std::string_view name;
  uint8_t count;
  uint8_t first = 0;  // Among the objects of all kinds.
};

// By ObjectKind.
inline constexpr auto kObjectKinds = [] {
  auto rows = std::to_array<ObjectKindRow>({{"", 1},
                                            {"semaphore", kSemaphores},
                                            {"mutex", kMutexes},
                                            {"queue", kQueues},
                                            {"flag group", kFlagGroups},
                                            {"timer", kTimers},
                                            {"the block pool", 1},
                                            {"the byte pool", 1},
                                            {"stream", kStreams}});
  for (size_t i = 1; i < rows.size(); ++i) rows[i].first = rows[i - 1].first + rows[i - 1].count;
  return rows;
}();

constexpr const ObjectKindRow& RowOf(ObjectKind kind) {
  return kObjectKinds[static_cast<int>(kind)];
}

// Objects of all kinds have numbers below this. 0 stands for none.
inline constexpr int kObjects = kObjectKinds.back().first + kObjectKinds.back().count;
constexpr int ObjectNumber(ObjectKind kind, int index) { return RowOf(kind).first + index; }

// A list of waiters has its object's number. A queue has a second one, for senders.
constexpr int SendersOf(int queue) { return kObjects + queue; }
inline constexpr int kThreadFlagWaiters = kObjects + kQueues;
static_assert(kThreadFlagWaiters < 32, "sets of lists are 32 bits wide");

}  // namespace ctxfuzz
