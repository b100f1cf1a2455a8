// The operations that tasks and interrupt handlers can ask of a kernel. Each is one row here and
// one rule in objects/. Mutating, storing, calling, counting and describing it follow from the row.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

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
};

enum class Parameter : uint8_t {
  kNone,
  kNewTask,        // An id that is free. The binding also gets its entry point and its stack.
  kTask,           // One that exists.
  kSuspendedTask,  // The same, though a suspended one is of more use.
  kReadyTask,
  kCaller,  // The binding gets the caller's id. A sequence does not name it.
  kPriority,
  kSemaphore,
  kMutex,
  kMutexToUnlock,  // In place of the operation, if the caller holds it. The binding does not get
                   // it.
  kTimeout,
  kDelay,
};
inline constexpr int kMaxParameters = 3;

enum class Returns : uint8_t { kNothing, kStatus, kCount };

struct Operation {
  Opcode code;
  std::string_view name;
  std::string_view wording;  // For a finding's steps.
  std::array<Parameter, kMaxParameters> parameters{};
  // The binding's function for each kind of caller. Empty for one that may not call it.
  std::string_view from_task{};
  std::string_view from_handler{};
  Returns returns = Returns::kNothing;
  // How often the mutator draws it, against the others.
  struct {
    uint8_t cooperative = 0;
    uint8_t preemptive = 0;
    uint8_t handler = 0;
  } weight{};
  bool workload = false;    // It leaves the kernel alone.
  bool under_lock = false;  // It may be called, without waiting, while the scheduler is locked.
  Opcode undone_by = Opcode::kWork;  // A binding that has this operation must have that one too.

  constexpr bool Has(Parameter parameter) const {
    return parameters[0] == parameter || parameters[1] == parameter || parameters[2] == parameter;
  }
};

inline constexpr auto kOperations = [] {
  using enum Parameter;
  using enum Returns;
  // clang-format off
  return std::to_array<Operation>({
      {.code = Opcode::kWork, .name = "work", .wording = "work",
       .from_task = "cf_work", .weight = {0, 3}, .workload = true, .under_lock = true},
      {.code = Opcode::kCreate, .name = "create",
       .wording = "create task {task}, priority {priority}", .parameters = {kNewTask, kPriority},
       .from_task = "cf_create_task", .returns = kStatus, .weight = {3, 6}},
      {.code = Opcode::kExit, .name = "exit", .wording = "exit",
       .parameters = {kCaller, kMutexToUnlock}, .from_task = "cf_exit", .weight = {1, 2}},
      {.code = Opcode::kYield, .name = "yield", .wording = "yield",
       .from_task = "cf_yield", .weight = {2, 8}},
      {.code = Opcode::kSuspend, .name = "suspend", .wording = "suspend task {task}",
       .parameters = {kTask}, .from_task = "cf_suspend", .weight = {1, 2},
       .undone_by = Opcode::kResume},
      {.code = Opcode::kResume, .name = "resume", .wording = "resume task {task}",
       .parameters = {kSuspendedTask}, .from_task = "cf_resume",
       .from_handler = "cf_resume_from_isr", .weight = {1, 4, 1}},
      {.code = Opcode::kSetPriority, .name = "set_priority",
       .wording = "give task {task} priority {priority}", .parameters = {kTask, kPriority},
       .from_task = "cf_set_priority", .weight = {1, 4}},
      {.code = Opcode::kSwitchTo, .name = "switch_to", .wording = "switch to task {task}",
       .parameters = {kReadyTask}, .from_task = "taskSwitchTo", .weight = {5, 0}},
      {.code = Opcode::kDelay, .name = "delay", .wording = "delay {ticks}",
       .parameters = {kDelay}, .from_task = "cf_delay", .returns = kStatus, .weight = {0, 6}},
      {.code = Opcode::kTake, .name = "semaphore_take",
       .wording = "take semaphore {object}, timeout {ticks}", .parameters = {kSemaphore, kTimeout},
       .from_task = "cf_take", .returns = kStatus, .weight = {0, 4}, .under_lock = true},
      {.code = Opcode::kGive, .name = "semaphore_give", .wording = "give semaphore {object}",
       .parameters = {kSemaphore}, .from_task = "cf_give", .from_handler = "cf_give_from_isr",
       .returns = kStatus, .weight = {0, 2, 2}, .under_lock = true},
      {.code = Opcode::kLockMutex, .name = "mutex_lock",
       .wording = "lock mutex {object}, timeout {ticks}", .parameters = {kMutex, kTimeout},
       .from_task = "cf_mutex_lock", .returns = kStatus, .weight = {0, 8},
       .undone_by = Opcode::kUnlockMutex},
      {.code = Opcode::kUnlockMutex, .name = "mutex_unlock", .wording = "unlock mutex {object}",
       .parameters = {kMutex}, .from_task = "cf_mutex_unlock", .returns = kStatus,
       .weight = {0, 2}},
      {.code = Opcode::kLockScheduler, .name = "scheduler_lock", .wording = "lock the scheduler",
       .from_task = "cf_scheduler_lock", .weight = {0, 2}, .undone_by = Opcode::kUnlockScheduler},
      // It takes the place of whatever may not be called under the lock, so it needs no weight.
      {.code = Opcode::kUnlockScheduler, .name = "scheduler_unlock",
       .wording = "unlock the scheduler", .from_task = "cf_scheduler_unlock", .under_lock = true},
      {.code = Opcode::kTick, .name = "tick", .wording = "tick",
       .from_handler = "SysTick_Handler", .weight = {0, 0, 3}},
      {.code = Opcode::kCompute, .name = "compute", .wording = "compute in C",
       .from_task = "cf_compute", .weight = {0, 2}, .workload = true, .under_lock = true},
      {.code = Opcode::kIncrement, .name = "increment",
       .wording = "increment with LDREX and STREX", .from_task = "cf_increment", .weight = {0, 4},
       .workload = true, .under_lock = true},
      {.code = Opcode::kWorkInOtherState, .name = "work_in_other_state",
       .wording = "work in the other instruction set", .from_task = "cf_work_other_state",
       .weight = {0, 1}, .workload = true, .under_lock = true},
      {.code = Opcode::kSemaphoreCount, .name = "semaphore_count",
       .wording = "read the count of semaphore {object}", .parameters = {kSemaphore},
       .from_task = "cf_semaphore_count", .returns = kCount, .weight = {0, 1}, .under_lock = true},
  });
  // clang-format on
}();

// Every code is below this.
inline constexpr int kOpcodeLimit = 32;

constexpr int Index(Opcode code) { return static_cast<int>(code); }

inline constexpr auto kOperationsByCode = [] {
  std::array<const Operation*, kOpcodeLimit> rows{};
  for (const Operation& operation : kOperations) rows[Index(operation.code)] = &operation;
  return rows;
}();

constexpr const Operation& OperationOf(Opcode code) { return *kOperationsByCode[Index(code)]; }

}  // namespace ctxfuzz
