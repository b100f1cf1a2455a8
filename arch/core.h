// One of a chip's processors, and the numbers of its exceptions.
#pragma once

#include <cstdint>

#include "guest/runtime/layout.h"

namespace ctxfuzz {

enum class Core : uint8_t {};
inline constexpr int kMaxCores = 4;

constexpr int Index(Core core) { return static_cast<int>(core); }

// Bit i stands for core i.
using CoreSet = uint8_t;
constexpr CoreSet Bit(Core core) { return 1 << Index(core); }

// Cores with banked modes report their exceptions under the same numbers as a Cortex-M.
inline constexpr int kNmi = 2;
inline constexpr int kHardFault = 3;
inline constexpr int kMemManage = 4;
inline constexpr int kUndefinedInstruction = 6;
inline constexpr int kSvCall = 11;
inline constexpr int kPendSv = 14;
inline constexpr int kSysTick = 15;
inline constexpr int kFirstIrq = 16;
inline constexpr int kExceptionCount = kFirstIrq + CF_IRQ_LINES;

// What an exception interrupted. A tail-chained one interrupted nothing: the frame of the one
// before it is still on the stack.
enum class Origin : uint8_t { kThread, kHandler, kTailChain };

}  // namespace ctxfuzz
