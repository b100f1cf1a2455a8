// The fuzzer's input: a list of operations, each for whichever task is running by then. An
// operation is a wish. The planner turns it into a call that is valid at that moment, so every
// string of bytes is a valid sequence.
//
// Findings and corpora store these bytes. Their layout and meaning are format 1 and must not
// change.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace ctxfuzz {

enum class OpKind : uint8_t {
  kWork,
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
  kToggleLock,  // Of the scheduler.
  kCompute,     // A workload in C.
  kIncrement,   // A workload with LDREX and STREX.
  kLoop,        // Repeats the 1 + `task` % 4 operations before it, `value` times.
  kSetClock,    // As the first operation, starts time `arg` % 16 ticks short of a wrap.
};
inline constexpr int kOpKinds = static_cast<int>(OpKind::kSetClock) + 1;

// What the registers in an operation's `mask` hold. The others always say where they came from.
enum class Values : uint8_t { kTagged, kLiteral, kEdge, kRandom };

enum class InterruptKind : uint8_t {
  kNone,
  kTick,
  kGive,
  kResume,
  kPlain,   // Does not call the kernel. Strikes `arg` % 64 more times at the same instruction.
  kUrgent,  // The same, above the kernel's ceiling.
};
inline constexpr int kInterruptKinds = static_cast<int>(InterruptKind::kUrgent) + 1;

struct OpInterrupt {
  // Instructions from the start of the operation, or from the interrupt before. If the kernel comes
  // to rest first, it is raised then.
  uint16_t after = 0;
  InterruptKind kind : 4;  // GCC 12 mishandles a default for such a field.
  uint8_t high_line : 1 = 0;
  uint8_t uses_fpu : 1 = 0;
  uint8_t unused : 2 = 0;
  uint8_t arg = 0;  // The semaphore or the task.

  bool operator==(const OpInterrupt&) const = default;
};

struct Op {
  OpKind kind = OpKind::kWork;
  uint8_t task = 0;  // Or the semaphore or mutex.
  uint8_t arg = 0;   // Picks a priority or a timeout.
  Values values : 2;
  uint8_t integer_only : 1 = 0;  // For a new task: it stays off the FPU.
  uint8_t stack_trim : 5 = 0;    // For a new task: its stack ends this many doublewords lower.
  uint16_t depth = 0;            // Doublewords of stack in use at the call.
  uint16_t mask = 0;             // r4-r11, then d8-d15.
  uint32_t value = 0;
  std::array<OpInterrupt, 3> interrupts{};

  bool operator==(const Op&) const = default;
};
static_assert(sizeof(Op) == 24);

// How work in assembly is called, so that interrupts meet the states that no compiler is sure to
// make.
inline bool PadsSp(const Op& op) { return (op.arg & 2) != 0; }
inline bool WorksInOtherState(const Op& op) { return (op.arg & 12) == 12; }

using Sequence = std::vector<Op>;

inline constexpr size_t kMaxOps = 96;
inline constexpr uint32_t kMaxLoopCount = 4096;
// With loops unrolled. It fits the 16 bits that a register's tag has for the step.
inline constexpr uint32_t kMaxSteps = 12000;

// Bytes past the last whole operation, or past kMaxOps, are ignored.
void Decode(std::span<const uint8_t> bytes, Sequence& sequence);
std::span<const uint8_t> Encode(const Sequence& sequence);

std::string ToHex(const Sequence& sequence);
Result<Sequence> FromHex(std::string_view text);

bool HasInterrupts(const Sequence& sequence);

// Yields the operations of a sequence with its loops unrolled.
class OpCursor {
 public:
  explicit OpCursor(std::span<const Op> ops = {}) : ops_(ops) {}

  // Null at the end.
  const Op* Next();

 private:
  std::span<const Op> ops_;
  size_t next_ = 0;
  size_t loop_at_ = SIZE_MAX;
  uint32_t laps_left_ = 0;
};

}  // namespace ctxfuzz
