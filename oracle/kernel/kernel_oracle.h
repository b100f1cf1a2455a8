// All that judges a run of a kernel. It passes each event to the checkers, lowest layer first, so
// that a failure is named as near to its cause as can be. It is a value: a copy can go on alone.
#pragma once

#include <array>
#include <optional>

#include "oracle/context/call_checker.h"
#include "oracle/context/interrupt_checker.h"
#include "oracle/context/isolation_checker.h"
#include "oracle/context/migration_checker.h"
#include "oracle/context/stack_checker.h"
#include "oracle/context/switch_checker.h"
#include "oracle/context/workload_checker.h"
#include "oracle/scheduler/objects/usage.h"
#include "oracle/scheduler/refinement.h"
#include "oracle/scheduler/scheduler.h"

namespace ctxfuzz {

// What a kernel is held to.
struct KernelContract {
  Policy policy;
  Urgency first_urgency{};  // Of task 0.
  bool preemptive = true;
  bool handlers_have_a_stack = true;  // As on a Cortex-M.
  // In thread mode, sp is always in the stack of the task that was last given the processor.
  bool stays_on_task_stacks = false;
  RegisterMask reserved = 0;
  UsageLimits limits{};
  StackLayout stacks{};
  std::optional<ConcreteKernel> concrete{};  // The reference kernel's data.
  bool fp_on_request = false;                // A task has an FP context only from `OnFpContext` on.
  std::optional<IsolationContract> isolation{};
  bool switches_in_calls = false;  // A task may leave its core with no exception.
};

// A task has come to the point where it is given its next call.
struct ArrivalEvent {
  enum class From : uint8_t { kStart, kCall, kInterrupt };

  Core core;
  TaskId task;
  From from;
  uint32_t pc;
  uint32_t sp;
  uint32_t argument;  // The first of its call.
  uint32_t returned;
  const ReturnEvent* registers;  // Null unless the harness made the call.
};

struct RestEvent {
  Core core;
  TaskId task;  // kNoTask when the kernel is idle.
  bool masked;
};

struct EntryEvent {
  Core core;
  int exception;
  Origin origin;
  uint32_t pc;
  uint32_t sp;
  uint32_t step;
  RegisterSource& registers;
};

struct ExitEvent {
  Core core;
  bool to_thread;
  uint32_t pc;
  uint32_t sp;
  uint32_t step;
  RegisterSource& registers;
};

class KernelOracle {
 public:
  // Task 0 is running. `contract` must outlive the oracle and its copies.
  explicit KernelOracle(const KernelContract& contract);

  void OnCreate(TaskId task, uint32_t stack_trim);
  void OnFpContext(TaskId task) { fp_contexts_ |= Bit(task); }
  void OnCall(Core core, const Call& call);
  std::optional<Failure> OnArrival(const ArrivalEvent& event);
  std::optional<Failure> OnIdle(Core core);
  // With several cores, `OnIdle` judges nothing. This does, when each is idle or has a task that
  // waits for its next call.
  std::optional<Failure> OnRestOfCores();
  // After that, the kernel may mean to sleep through so many ticks.
  std::optional<Failure> OnSleep(uint32_t ticks);
  void SetTime(uint32_t ticks) { scheduler_.SetTime(ticks); }
  // What holds whenever the kernel has done all that it was asked. It follows each of those two.
  std::optional<Failure> OnRest(const RestEvent& event);

  std::optional<Failure> OnFunctionEntry(std::string_view name, uint32_t sp, uint32_t caller);
  std::optional<Failure> OnOwnCode(const IsolationEvent& event) const {
    return contract_->isolation ? CheckIsolation(*contract_->isolation, stacks_, event)
                                : std::nullopt;
  }

  // Returns the number to give to `OnHandlerReturn`.
  int OnHandlerCall(Core core, const Call& call);
  void OnHandlerReturn(Core core, int number, const Call& call, uint32_t returned);

  // Sets `recorded` to the registers of the interrupted code, if they are to be compared.
  std::optional<Failure> OnExceptionEntry(const EntryEvent& event, const RegisterFile*& recorded);
  std::optional<Failure> OnExceptionExit(const ExitEvent& event);

  // The ended tasks whose stacks are released from now on. Each is given once.
  TaskSet TakeFreed(bool idle);
  // How many interrupts the task has come back from with no exception return.
  size_t TakeUnfollowed(TaskId task);

  KnownBugSet TakeWaived() { return scheduler_.TakeWaived() | std::exchange(waived_, 0); }

  // Whether the kernel would be right to be idle now.
  bool NothingIsReady() const;
  // Too many states were possible, so nothing more is judged.
  bool gave_up() const { return scheduler_.gave_up(); }
  TaskId running(Core core) const { return running_[Index(core)]; }

  const Scheduler& scheduler() const { return scheduler_; }
  const Usage& usage() const { return usage_; }
  const StackChecker& stacks() const { return stacks_; }
  StackChecker& stacks() { return stacks_; }
  SwitchChecker& switches() { return switches_; }

 private:
  Failure ScheduleFailure(const ScheduleError& error) const;
  bool has_several_cores() const { return contract_->policy.cores > 1; }
  std::optional<Failure> Resume(Core core, TaskId task, bool surely);
  std::optional<Failure> OnExitAmongCores(const ExitEvent& event, TaskId task);
  std::optional<Failure> UnlessWaived(KnownBug bug, std::optional<Failure> failure);

  const KernelContract* contract_;
  std::array<TaskId, kMaxCores> running_;
  TaskSet fp_contexts_ = 0;
  KnownBugSet waived_ = 0;
  Scheduler scheduler_;
  Usage usage_;
  CallChecker calls_;
  InterruptChecker interrupts_;
  SwitchChecker switches_;
  MigrationChecker migrations_;
  StackChecker stacks_;
  WorkloadChecker workloads_;
};

}  // namespace ctxfuzz
