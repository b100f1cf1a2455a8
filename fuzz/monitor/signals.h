// The events and variables that the emulator gives to models. docs/reference/events.md says what
// they mean.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace ctxfuzz::monitor {

inline constexpr size_t kMaxLiveTransitions = 1 << 16;

enum class Signal : uint8_t {
  kSwitchIn,
  kSwitchOut,
  kCreate,
  kWake,
  kBlock,
  kExit,
  kTick,
  kIrqEntry,
  kIrqExit,
  kMask,
  kUnmask,
  kLock,
  kUnlock,
  kPreemptDisable,
  kPreemptEnable,
  kNeedResched,
  kSchedule,
  kCall,
  kReturn,
  kIdle,
};

inline constexpr const char* kSignalNames[] = {
    "switch_in",      "switch_out",   "create",   "wake",   "block",  "exit",   "tick",
    "irq_entry",      "irq_exit",     "mask",     "unmask", "lock",   "unlock", "preempt_disable",
    "preempt_enable", "need_resched", "schedule", "call",   "return", "idle"};

// Before the name of a function.
inline constexpr std::string_view kEnter = "enter:";
inline constexpr std::string_view kExit = "exit:";

enum class Value : uint8_t { kTask, kIrqOff, kPreemptOff, kLocked, kInHandler, kUrgent, kInferred };

inline constexpr const char* kValueNames[] = {"task",       "irq_off", "preempt_off", "locked",
                                              "in_handler", "urgent",  "inferred"};

}  // namespace ctxfuzz::monitor
