// The fuzzer's input: a list of steps, each for whichever task is running by then. A step asks for
// an operation. The planner turns that into a call that is valid at that moment, so every sequence
// is a valid one. text.h has the form in which sequences are stored.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "arch/core.h"
#include "oracle/scheduler/state/calls.h"

namespace ctxfuzz {

// How an argument's number is to be read.
enum class Selector : uint8_t {
  kExact,  // A priority in the kernel's own numbers. For a task, the first that fits from it on.
  kLevel,  // One of four priorities, evenly spread.
  kScale,  // One of 64.
  kSuspended,  // The first suspended task from it on, if there is one.
};

struct Argument {
  int16_t value = 0;
  Selector by = Selector::kExact;

  bool operator==(const Argument&) const = default;
};

constexpr Argument Level(int level) { return {static_cast<int16_t>(level), Selector::kLevel}; }

// An operation, with an argument for each parameter of its row.
struct Action {
  Opcode code = Opcode::kWork;
  std::array<Argument, kMaxParameters> arguments{};

  bool operator==(const Action&) const = default;
};

// The numbers are those of guest/harness/mailbox.h. An urgent handler never calls the kernel.
enum class Line : uint8_t { kLow = 0, kHigh = 1, kUrgent = 2, kTick = 3, kNone };
inline constexpr int kLines = 4;

struct Interrupt {
  static constexpr uint16_t kAtRest = UINT16_MAX;

  Line line = Line::kNone;
  // Instructions from the start of the step, or from the interrupt before. If the kernel comes to
  // rest first, it is raised then.
  uint16_t after = 0;
  Action action{};  // kWork for a handler that leaves the kernel alone.
  bool uses_fpu = false;
  uint8_t again = 0;  // Such a handler comes this many more times, at the same instruction.
  // With several cores, `after` counts this one's instructions, and always from the step's start.
  Core core{};

  bool CallsKernel() const { return action.code != Opcode::kWork; }
  explicit operator bool() const { return line != Line::kNone; }
  bool operator==(const Interrupt&) const = default;
};

constexpr Interrupt TickAfter(uint16_t after) { return {Line::kTick, after, {Opcode::kTick}}; }

// What the registers in a step's `mask` hold. The others always say where they came from.
enum class Values : uint8_t { kTagged, kLiteral, kEdge, kRandom };
// Where a literal goes in a 64-bit register.
enum class Half : uint8_t { kLow, kHigh, kBoth };

// The emulator goes on with `core`, once `from` has run `after` instructions since the step began.
struct Swap {
  Core core{};
  Core from{};
  uint32_t after = 0;

  explicit operator bool() const { return core != from; }
  bool operator==(const Swap&) const = default;
};

// A register that holds this at a step, whatever the step's `values` say. r0-r3 count only where
// the operation has no argument in them.
struct HeldValue {
  static constexpr uint8_t kNone = UINT8_MAX;
  uint8_t word = kNone;  // r0 to r11 are 0 to 11, and s16 to s31 are 16 to 31.
  uint32_t value = 0;

  explicit operator bool() const { return word != kNone; }
  std::string name() const { return (word < 16 ? "r" : "s") + std::to_string(word); }
  bool operator==(const HeldValue&) const = default;
};

struct Step {
  Action action{};
  std::array<Interrupt, 3> interrupts{};
  std::array<Swap, 3> swaps{};
  // With several cores, steps come in rounds, and the kernel comes to rest after each. The first of
  // a round is for the first core from `core` on that has a task. Each that `overlaps` is for the
  // next task that its core has, and is dropped if none comes.
  Core core{};
  bool overlaps = false;
  bool integer_only = false;  // For a new task: it stays off the FPU.
  uint8_t stack_trim = 0;     // For a new task: its stack ends this many doublewords lower.
  bool padded = false;        // For a workload in assembly: sp is 4 modulo 8.
  uint16_t depth = 0;         // Doublewords of stack in use at the call.
  Values values = Values::kTagged;
  Half half = Half::kLow;
  uint16_t mask = 0;   // r4-r11, then d8-d15.
  uint32_t value = 0;  // The literal, or the seed of the other values.
  // Above 0, this is no step but a loop: the `loop_length` before it run `laps` more times.
  uint8_t loop_length = 0;
  uint16_t laps = 0;

  std::array<HeldValue, 8> held{};

  bool is_loop() const { return loop_length != 0; }
  bool operator==(const Step&) const = default;
};

constexpr Step Loop(uint8_t length, uint16_t laps) { return {.loop_length = length, .laps = laps}; }

// Time starts this many ticks before the last that the kernel's counter holds.
struct Clock {
  uint8_t ticks = 0;
  bool is_signed = false;

  // In a counter of `size` bytes.
  uint64_t CountIn(uint32_t size) const {
    return (UINT64_MAX >> (64 - 8 * size) >> (is_signed ? 1 : 0)) - ticks;
  }
  bool operator==(const Clock&) const = default;
};

struct Sequence {
  std::vector<Step> steps{};
  std::optional<Clock> clock{};

  bool operator==(const Sequence&) const = default;
};

inline constexpr size_t kMaxSequenceLength = 256;
inline constexpr size_t kMaxRoundLength = 6;
inline constexpr uint16_t kMaxLaps = 4095;
// With loops unrolled. It fits the 16 bits that a register's tag has for the step.
inline constexpr uint32_t kMaxSteps = 12000;

bool HasInterrupts(const Sequence& sequence);
// The fewest that it is written for.
int CoresOf(const Sequence& sequence);
FamilySet FamiliesOf(const Sequence& sequence);

// Goes through the steps of a sequence with its loops unrolled.
class StepCursor {
 public:
  // The place of the next step. Empty at the end.
  std::optional<size_t> Next(const Sequence& sequence);
  // Whether all before `place` is done, its loops included, and nothing after it.
  bool IsAt(const Sequence& sequence, size_t place);
  // How many of the sequence's steps it takes to get as far as this.
  uint32_t reach() const { return loop_at_ == kNoLoop ? next_ : loop_at_ + 1; }

 private:
  static constexpr uint32_t kNoLoop = UINT32_MAX;

  uint32_t next_ = 0;
  uint32_t loop_at_ = kNoLoop;
  uint32_t laps_left_ = 0;
};

}  // namespace ctxfuzz
