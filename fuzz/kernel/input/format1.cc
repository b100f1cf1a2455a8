#include "fuzz/kernel/input/format1.h"

#include <algorithm>
#include <charconv>
#include <cstring>

#include "fuzz/kernel/input/text.h"

namespace ctxfuzz {
namespace {

struct InterruptBytes {
  uint16_t after;
  uint8_t bits;  // The kind in the low four, then the high line, then the use of the FPU.
  uint8_t arg;
};

struct StepBytes {
  uint8_t kind;
  uint8_t task;  // Or the semaphore or mutex.
  uint8_t arg;   // Picks a priority or a timeout.
  uint8_t bits;  // The values in the low two, then integer only, then the stack's trim.
  uint16_t depth;
  uint16_t mask;
  uint32_t value;
  InterruptBytes interrupts[3];
};
static_assert(sizeof(StepBytes) == 24);

constexpr size_t kMostSteps = 96;
constexpr int kLoopKind = 16;
constexpr int kClockKind = 17;
constexpr Opcode kCodeOfKind[] = {Opcode::kWork,        Opcode::kCreate,        Opcode::kExit,
                                  Opcode::kYield,       Opcode::kSuspend,       Opcode::kResume,
                                  Opcode::kSetPriority, Opcode::kSwitchTo,      Opcode::kDelay,
                                  Opcode::kTake,        Opcode::kGive,          Opcode::kLockMutex,
                                  Opcode::kUnlockMutex, Opcode::kLockScheduler, Opcode::kCompute,
                                  Opcode::kIncrement,   Opcode::kWork,          Opcode::kWork};

int16_t TicksOf(uint8_t arg) {
  constexpr uint8_t kShort[] = {1, 2, 0, kForever, 1, 3, 2, 1, 4, 0, kForever, 2, 3, 1, 6, 2};
  constexpr uint8_t kLong[] = {31, 32, 33, 65};
  return arg >= 252 ? kLong[arg % 4] : kShort[arg % 16];
}

Argument ArgumentOf(Parameter parameter, const StepBytes& bytes) {
  switch (parameter) {
    case Parameter::kNewTask:
    case Parameter::kTask:
    case Parameter::kReadyTask:
      return {bytes.task};
    case Parameter::kSuspendedTask:
      return {bytes.task, bytes.arg % 4 == 3 ? Selector::kExact : Selector::kSuspended};
    case Parameter::kPriority:
      if (bytes.arg < 192) return Level(bytes.arg % 4);
      return {static_cast<int16_t>(bytes.arg - 192), Selector::kScale};
    case Parameter::kSemaphore:
    case Parameter::kMutex:
    case Parameter::kMutexToUnlock:
      return {static_cast<int16_t>(bytes.task % 3)};
    case Parameter::kTimeout:
      return {TicksOf(bytes.arg)};
    case Parameter::kDelay:
      return {TicksOf(bytes.arg) == kForever ? int16_t{1} : TicksOf(bytes.arg)};
    default:
      return {};
  }
}

Interrupt InterruptOf(const InterruptBytes& bytes) {
  const int kind = (bytes.bits & 0xf) % 6;
  if (kind == 0) return {};
  Interrupt interrupt = {.line = (bytes.bits & 0x10) != 0 ? Line::kHigh : Line::kLow,
                         .after = bytes.after,
                         .uses_fpu = (bytes.bits & 0x20) != 0};
  if (kind == 1) interrupt.line = Line::kTick, interrupt.action = {Opcode::kTick};
  if (kind == 2) interrupt.action = {Opcode::kGive, {{{static_cast<int16_t>(bytes.arg % 3)}}}};
  if (kind == 3) interrupt.action = {Opcode::kResume, {{{bytes.arg, Selector::kSuspended}}}};
  if (kind >= 4) interrupt.again = bytes.arg % 64;
  if (kind == 5) interrupt.line = Line::kUrgent;
  return interrupt;
}

Step StepOf(const StepBytes& bytes, int kind) {
  if (kind == kLoopKind) return Loop(1 + bytes.task % 4, bytes.value % 4096);
  Step step = {.action = {kCodeOfKind[kind]},
               .integer_only = (bytes.bits & 4) != 0,
               .stack_trim = static_cast<uint8_t>(bytes.bits >> 3),
               .depth = bytes.depth,
               .values = static_cast<Values>(bytes.bits & 3),
               .half = static_cast<Half>(bytes.arg % 3),
               .mask = bytes.mask,
               .value = bytes.value};
  if (step.values != Values::kLiteral) step.half = {};
  for (int i = 0; i < kMaxParameters; ++i) {
    step.action.arguments[i] = ArgumentOf(OperationOf(step.action.code).parameters[i], bytes);
  }
  size_t count = 0;
  for (const InterruptBytes& stored : bytes.interrupts) {
    if (const Interrupt interrupt = InterruptOf(stored)) step.interrupts[count++] = interrupt;
  }
  return step;
}

}  // namespace

Sequence MigrateFormat1(std::string_view bytes) {
  Sequence sequence;
  for (size_t i = 0; i < std::min(bytes.size() / sizeof(StepBytes), kMostSteps); ++i) {
    StepBytes stored;
    std::memcpy(&stored, &bytes[i * sizeof stored], sizeof stored);
    const int kind = static_cast<int>(stored.kind % std::size(kCodeOfKind));
    if (kind == kClockKind && i == 0) {
      sequence.clock = {static_cast<uint8_t>(stored.arg % 16), (stored.task & 1) != 0};
    }
    sequence.steps.push_back(StepOf(stored, kind));
  }
  return sequence;
}

Result<Sequence> ParseStoredSequence(std::string_view text) {
  if (text.starts_with("format ")) return ParseSequence(text, "the stored sequence");
  if (text.size() % (2 * sizeof(StepBytes)) != 0 ||
      text.size() > 2 * sizeof(StepBytes) * kMostSteps) {
    return Fail("the stored sequence has a wrong length");
  }
  std::string bytes;
  for (size_t i = 0; i < text.size(); i += 2) {
    uint8_t byte = 0;
    if (std::from_chars(&text[i], &text[i] + 2, byte, 16).ptr != &text[i] + 2) {
      return Fail("the stored sequence is not hexadecimal");
    }
    bytes += static_cast<char>(byte);
  }
  return MigrateFormat1(bytes);
}

}  // namespace ctxfuzz
