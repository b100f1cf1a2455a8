// The operations that tasks and interrupt handlers can ask of a kernel. Each is one row in
// operations.cc and one rule in objects/. Mutating, storing, calling, counting and describing it
// follow from the row.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "oracle/scheduler/state/opcode.h"
#include "oracle/scheduler/state/parameters.h"

namespace ctxfuzz {

// What the binding's function gives back. 0 is always failure, or none.
enum class Returns : uint8_t {
  kNothing,
  kStatus,
  kCount,
  kBytes,    // How many were written or read.
  kFlags,    // The flags as they were when the wait ended.
  kValue,    // A notification's, plus 1.
  kMessage,  // Its number.
  kMemory,   // A status, after a check of the block's place and contents.
  kTicks,    // The tick count, of which the low 7 bits are compared.
  kUrgency,  // A priority in the kernel's numbers, which the driver turns into an urgency.
};

// A sequence keeps to one or two families besides the core.
enum class ApiFamily : uint8_t {
  kCore,
  kQueue,
  kFlags,
  kNotify,
  kTimer,
  kPool,
  kStream,
  kTasks,
  kObjects,
};
inline constexpr int kFamilyCount = 9;
inline constexpr std::array<std::string_view, kFamilyCount> kFamilyNames = {
    "core", "queue", "flags", "notify", "timer", "pool", "stream", "tasks", "objects"};
using FamilySet = uint32_t;
constexpr FamilySet Bit(ApiFamily family) { return FamilySet{1} << static_cast<int>(family); }

enum OperationTrait : uint8_t {
  kUnderLock = 1 << 0,     // A task may call it, without waiting, while the scheduler is locked.
  kNotUnderLock = 1 << 1,  // Not even a handler may.
  kByTimerTask = 1 << 2,   // Some kernels leave a handler's call to their timer task.
  kEndable = 1 << 3,       // Its caller may be ended in the middle of it.
  kSends = 1 << 4,         // It waits among a queue's senders.
  kDeletes = 1 << 5,
  kNeedsCores = 1 << 6,  // It means nothing on one core.
};

struct Operation {
  Opcode code;
  std::string_view name;
  std::string_view wording;  // For a finding's steps.
  std::array<Parameter, kMaxParameters> parameters{};
  // The binding's function for each kind of caller. Empty for one that may not call it. With
  // neither, it is something that the kernel does by itself.
  std::string_view from_task{};
  std::string_view from_handler{};
  Returns returns = Returns::kNothing;
  // How often it is drawn, against the others.
  struct {
    uint8_t cooperative = 0;
    uint8_t preemptive = 0;
    uint8_t handler = 0;
  } weight{};
  bool workload = false;  // It leaves the kernel alone.
  int traits = 0;
  ObjectKind object = ObjectKind::kNone;
  ApiFamily family = ApiFamily::kCore;
  Opcode woken_by = Opcode::kWork;   // The call that its waiters wait for.
  Opcode undone_by = Opcode::kWork;  // A binding that has this operation must have that one too.

  constexpr bool Is(OperationTrait trait) const { return (traits & trait) != 0; }
  constexpr bool Has(Parameter parameter) const {
    return parameters[0] == parameter || parameters[1] == parameter || parameters[2] == parameter ||
           parameters[3] == parameter;
  }
  // Whether it acts on a task that must go on existing meanwhile. That is its first argument.
  constexpr bool NamesTask() const {
    return parameters[0] == Parameter::kTask || parameters[0] == Parameter::kSuspendedTask;
  }
};

// In the order of their codes.
extern const std::array<Operation, kOpcodeLimit> kOperations;

inline const Operation& OperationOf(Opcode code) { return kOperations[Index(code)]; }

// Whether sequences call it on a kernel for so many cores.
bool IsCheckedOn(int cores, Opcode code);

}  // namespace ctxfuzz
