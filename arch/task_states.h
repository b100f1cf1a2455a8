// The states in which hardware can interrupt a task. A port may save one of them wrongly and all
// others rightly, so runs count how often each was reached.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "arch/registers.h"
#include "arch/target.h"

namespace ctxfuzz {

enum class TaskState : uint8_t {
  kSpAligned,
  kSpPadded,
  kNegative,
  kZero,
  kCarry,
  kOverflow,
  kSaturated,
  kGreaterOrEqual,
  kItBlock,
  kArm,
  kThumb,
  kFpContext,
  kNoFpContext,
  kFpMode,
  kRaisedBasepri,
  kFiqMasked,
  kFiqUnmasked,
  kExclusive,
  kUnprivileged,
};

// By TaskState.
inline constexpr std::string_view kTaskStateNames[] = {"sp%8=0",
                                                       "sp%8=4",
                                                       "N",
                                                       "Z",
                                                       "C",
                                                       "V",
                                                       "Q",
                                                       "GE",
                                                       "IT block",
                                                       "ARM",
                                                       "Thumb",
                                                       "FP context",
                                                       "no FP context",
                                                       "FPSCR mode",
                                                       "BASEPRI",
                                                       "FIQ masked",
                                                       "FIQ unmasked",
                                                       "open exclusive",
                                                       "unprivileged"};
inline constexpr int kTaskStates = std::size(kTaskStateNames);

// Bit i stands for the state of value i.
using TaskStateSet = uint32_t;
constexpr TaskStateSet Bit(TaskState state) { return TaskStateSet{1} << static_cast<int>(state); }

// All that the registers tell, which leaves out kExclusive.
TaskStateSet StatesOf(const Target& target, const RegisterFile& registers);

// Those that a run should reach. `has_ceiling` is for a kernel that masks with BASEPRI.
TaskStateSet ReachableStates(const Target& target, bool uses_fpu, bool has_ceiling);

}  // namespace ctxfuzz
