#include "oracle/kernel/kernel_oracle.h"

#include "oracle/scheduler/state/known_bugs.h"

namespace ctxfuzz {
namespace {

const char* NameOf(ScheduleError::Rule rule) {
  switch (rule) {
    case ScheduleError::Rule::kWrongTask:
      return "wrong task";
    case ScheduleError::Rule::kNotReady:
      return "not ready";
    case ScheduleError::Rule::kWrongResult:
      return "wrong result";
    case ScheduleError::Rule::kIdleWithWork:
      return "idle";
    case ScheduleError::Rule::kLockBroken:
      return "lock";
    case ScheduleError::Rule::kTimer:
      return "timer";
    case ScheduleError::Rule::kSleep:
      return "sleep";
    case ScheduleError::Rule::kAffinity:
      return "affinity";
    case ScheduleError::Rule::kPreempted:
      return "preempted";
  }
  return "";
}

}  // namespace

KernelOracle::KernelOracle(const KernelContract& contract)
    : contract_(&contract),
      scheduler_(contract.policy, contract.first_urgency),
      usage_{.preemptive = contract.preemptive, .limits = contract.limits},
      calls_(contract.reserved),
      interrupts_(contract.reserved),
      switches_(contract.reserved),
      stacks_(contract.stacks) {
  running_.fill(kNoTask);
  if (!has_several_cores()) running_[0] = TaskId{0};
  stacks_.OnCreate(TaskId{0}, 0);
}

void KernelOracle::OnCreate(TaskId task, uint32_t stack_trim) {
  stacks_.OnCreate(task, stack_trim);
  interrupts_.Forget(task);
  switches_.Forget(task);
  fp_contexts_ &= ~Bit(task);
}

void KernelOracle::OnCall(Core core, const Call& call) {
  usage_.NoteBegin(running(core), call);
  if (!has_several_cores()) return scheduler_.Begin(call);
  scheduler_.BeginAmongCores(running(core), call);
  if (contract_->switches_in_calls && !OperationOf(call.code).workload)
    migrations_.OnMayLeave(core);
}

std::optional<Failure> KernelOracle::Resume(Core core, TaskId task, bool surely) {
  if (task != kNoTask && running(core) != task) {
    std::ranges::replace(running_, task, kNoTask);
    scheduler_.DispatchAmongCores(task);
  }
  running_[Index(core)] = task;
  return migrations_.OnResume(core, task, surely);
}

std::optional<Failure> KernelOracle::OnRestOfCores() {
  const auto error = scheduler_.RestOfCores(std::span(running_).first(contract_->policy.cores));
  return error ? std::optional(ScheduleFailure(*error)) : std::nullopt;
}

int KernelOracle::OnHandlerCall(Core, const Call& call) {
  usage_.NoteBegin(kNoTask, call);
  return scheduler_.Interrupt(call);
}

void KernelOracle::OnHandlerReturn(Core, int number, const Call& call, uint32_t returned) {
  if (call.code == Opcode::kTick) return;
  const CallResult result = ResultOf(call.code, returned);
  usage_.NoteReturn(kNoTask, call, result);
  scheduler_.HandlerReturn(number, result);
}

Failure KernelOracle::ScheduleFailure(const ScheduleError& error) const {
  Failure failure = {
      .kind = FindingKind::kSchedule,
      .rule = NameOf(error.rule),
      .title = error.title,
      .explanation = {error.explanation},
      .should_run = error.rule == ScheduleError::Rule::kWrongResult ? kNoTask : error.expected,
      .details = {{"rule", {error.requirement}}},
      .extra = {{"rule", error.requirement}}};
  if (const auto& concrete = contract_->concrete) {
    // If the scheduler chose well and another task ran all the same, the port is at fault.
    const bool chose_well = error.rule != ScheduleError::Rule::kWrongResult &&
                            *concrete->curtid == static_cast<uint32_t>(Index(error.expected));
    failure.layer = chose_well ? "context switch" : "scheduler";
  }
  return failure;
}

std::optional<Failure> KernelOracle::OnArrival(const ArrivalEvent& event) {
  const TaskId task = event.task;
  const Call call = scheduler_.calls()[Index(task)];
  const CallResult result = ResultOf(call.code, event.returned);
  std::optional<ScheduleError> error;
  if (has_several_cores()) {
    if (auto failure = Resume(event.core, task, true)) return failure;
    if (event.from == ArrivalEvent::From::kCall) scheduler_.ReturnAmongCores(task, result);
  } else {
    error = scheduler_.Return(running_[Index(event.core)] = task, result);
  }
  // Registers go first, being the lower layer. A task that should not be running has none to lose.
  if (event.registers != nullptr && !(error && error->rule == ScheduleError::Rule::kNotReady)) {
    if (auto failure = calls_.OnReturn(*event.registers)) return failure;
  }
  if (error) return ScheduleFailure(*error);
  if (gave_up() || event.from == ArrivalEvent::From::kInterrupt) return std::nullopt;
  if (event.from == ArrivalEvent::From::kStart)
    return stacks_.OnTaskStart(task, event.sp, event.pc);
  usage_.NoteReturn(task, call, result);
  if (event.registers == nullptr) return std::nullopt;
  if (call.code == Opcode::kIncrement)
    return UnlessWaived(KnownBug::kSwitchWithoutClrex,
                        workloads_.OnIncremented(task, event.returned));
  if (call.code != Opcode::kCompute) return std::nullopt;
  return WorkloadChecker::OnComputed(task, event.argument, event.returned);
}

std::optional<Failure> KernelOracle::UnlessWaived(KnownBug bug, std::optional<Failure> failure) {
  if (!failure || (contract_->policy.waivers & Bit(bug)) == 0) return failure;
  waived_ |= Bit(bug);
  return std::nullopt;
}

std::optional<Failure> KernelOracle::OnFunctionEntry(std::string_view name, uint32_t sp,
                                                     uint32_t caller) {
  return UnlessWaived(KnownBug::kMisalignedCall, StackChecker::OnFunctionEntry(name, sp, caller));
}

std::optional<Failure> KernelOracle::OnIdle(Core core) {
  if (has_several_cores()) return Resume(core, kNoTask, false);
  running_[Index(core)] = kNoTask;
  const std::optional<ScheduleError> error = scheduler_.Idle();
  return error ? std::optional(ScheduleFailure(*error)) : std::nullopt;
}

std::optional<Failure> KernelOracle::OnSleep(uint32_t ticks) {
  const std::optional<ScheduleError> error = scheduler_.MaySleep(ticks);
  return error ? std::optional(ScheduleFailure(*error)) : std::nullopt;
}

std::optional<Failure> KernelOracle::OnRest(const RestEvent& event) {
  if (const auto& concrete = contract_->concrete) {
    std::optional<RefinementError> error;
    for (const State& possible : scheduler_.states()) {
      error = CheckRefinement(*concrete, possible, event.task);
      if (!error) break;
    }
    if (error) {
      Failure failure = StateFailure(error->rule, error->explanation);
      failure.layer = error->layer;
      return failure;
    }
  }
  // Some kernels lock their scheduler by masking interrupts.
  if (event.task == kNoTask || !event.masked || usage_.locked != 0) return std::nullopt;
  return StateFailure("a task runs with interrupts masked",
                      fmt::format("task {} left the kernel so", Index(event.task)));
}

std::optional<Failure> KernelOracle::OnExceptionEntry(const EntryEvent& event,
                                                      const RegisterFile*& recorded) {
  if (event.origin == Origin::kTailChain) return std::nullopt;
  migrations_.OnMayLeave(event.core);
  const bool on_task = contract_->stays_on_task_stacks && event.origin == Origin::kThread &&
                       running(event.core) != kNoTask;
  const TaskId task = on_task ? running(event.core) : stacks_.OwnerOf(event.sp);
  if (task != kNoTask) {
    if (auto failure = stacks_.CheckSp(task, event.sp, event.pc, "was interrupted")) return failure;
  }
  // SVC is a call, and may change what a call may. A kernel's own tasks are not compared.
  const bool in_handler = contract_->handlers_have_a_stack && event.origin == Origin::kHandler;
  if (event.exception != kSvCall && (task != kNoTask || in_handler)) {
    const bool lacks_fp =
        contract_->fp_on_request && task != kNoTask && (fp_contexts_ & Bit(task)) == 0;
    recorded =
        &interrupts_.OnEntry({event.core, task, event.step, event.registers,
                              lacks_fp ? RegisterRange(kFpscr, kRegisterCount - kFpscr) : 0});
  }
  return std::nullopt;
}

std::optional<Failure> KernelOracle::OnExceptionExit(const ExitEvent& event) {
  const TaskId task = stacks_.OwnerOf(event.sp);
  if (task != kNoTask) {
    if (auto failure = stacks_.CheckSp(task, event.sp, event.pc, "was resumed")) return failure;
  }
  if (has_several_cores() && event.to_thread) return OnExitAmongCores(event, task);
  if (has_several_cores())
    return interrupts_.OnReturn({event.core, task, event.step, event.registers});
  if (task != kNoTask || event.to_thread) scheduler_.Dispatch(running_[Index(event.core)] = task);
  if (task == kNoTask && event.to_thread) return std::nullopt;
  return interrupts_.OnReturn({event.core, task, event.step, event.registers});
}

std::optional<Failure> KernelOracle::OnExitAmongCores(const ExitEvent& event, TaskId task) {
  const bool by_exceptions = !contract_->switches_in_calls;
  if (task == kNoTask) return Resume(event.core, task, false);
  const std::optional<Core> from = migrations_.InterruptedOn(event.core, task);
  if (auto failure = Resume(event.core, task, by_exceptions)) return failure;
  std::optional<Failure> lost =
      interrupts_.OnReturn({event.core, task, event.step, event.registers});
  if (from && by_exceptions && !lost && interrupts_.HasRecord(task))
    return MigrationChecker::NotSaved(task, *from, event.core, event.pc);
  return lost;
}

TaskSet KernelOracle::TakeFreed(bool idle) {
  const TaskSet freed = usage_.TakeFreed(scheduler_.states(), contract_->policy, idle);
  for (TaskSet rest = freed; rest != 0; rest &= rest - 1) stacks_.OnRelease(First(rest));
  return freed;
}

size_t KernelOracle::TakeUnfollowed(TaskId task) {
  switches_.Forget(task);
  return interrupts_.Forget(task);
}

bool KernelOracle::NothingIsReady() const {
  Scheduler copy = scheduler_;
  return !copy.Idle();
}

}  // namespace ctxfuzz
