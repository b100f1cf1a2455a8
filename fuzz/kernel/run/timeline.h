// What happened in a run, for those who tell its story or measure it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "emu/machine.h"
#include "fuzz/kernel/input/sequence.h"
#include "oracle/context/stack_checker.h"

namespace ctxfuzz {

// Where a sequence asks for something: a step, or one of its interrupts or swaps.
struct Place {
  uint16_t step;
  uint8_t interrupt = 0;
};

struct TimelineEvent {
  enum class Kind : uint8_t { kCall, kReturn, kInterrupt, kIdle, kSwap };

  Kind kind;
  uint32_t step;  // How many tasks' calls have begun.
  TaskId task;
  std::string text{};
  Call call{};                   // That a task or a handler makes, or that a task is back from.
  std::optional<Place> place{};  // Empty for an interrupt that ends idling.
  // For a call.
  Step asked{};
  std::array<uint32_t, 5> arguments{};
  CallResult result{};  // For a return.
  uint64_t raised =
      0;  // For an interrupt: its core's time when it became pending. Likewise for a swap.
  // No interrupt after all: a tickless sleep, a timer's callback, or the call that this makes with
  // the function for tasks.
  bool by_kernel = false;
  Core core{};
};

class Scheduler;

// The kernel has come to rest.
struct RestEntry {
  TaskId task;                 // kNoTask when it is idle.
  bool starts = false;         // The task comes from its entry point.
  std::optional<Call> call{};  // That the task is back from.
  uint32_t returned = 0;
};

// Sees each instruction, access and exception, and each event of the timeline. It changes nothing.
class RunObserver : public Observer {
 public:
  // Before booting.
  virtual void OnOpen(Machine& machine, const StackLayout& stacks) = 0;
  virtual void OnEvent(const TimelineEvent& event) = 0;
  // Before `scheduler` has judged it.
  virtual void OnRest(const Scheduler& /*scheduler*/, const RestEntry& /*rest*/) {}
  virtual void OnHandlerReturn(const Call& /*call*/, uint32_t /*returned*/) {}
};

// A task's part of a sequence, compiled to direct calls. See triage/straight_line.h.
struct Script {
  TaskId task;
  std::string function;
  std::vector<TimelineEvent> calls;
};

}  // namespace ctxfuzz
