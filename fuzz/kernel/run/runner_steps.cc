// A task is back from one call and makes the next.
#include "fuzz/kernel/run/checked_runner.h"

namespace ctxfuzz {
namespace {

Failure StateFailure(std::string rule, std::string explanation) {
  return {.kind = FindingKind::kState,
          .rule = rule,
          .title = rule,
          .explanation = {std::move(explanation)}};
}

const char* WorkloadName(OpKind kind) {
  if (kind == OpKind::kCompute) return "compute in C";
  return kind == OpKind::kIncrement ? "increment with LDREX and STREX" : "work";
}

}  // namespace

void CheckedRunner::OnStep(bool in_script) {
  const uint32_t index = in_script ? Index(stacks_.Nearest(machine_->Get(kSp)))
                                   : (machine_->Get(1) - guest_.mailboxes) / sizeof(cf_mailbox);
  if (index >= kMaxTasks || (in_script && tasks_[index].script == nullptr)) {
    Fail(Failure{.rule = "jump into the harness", .title = "a stray jump landed in the harness"});
    return;
  }
  const auto id = static_cast<TaskId>(index);
  if (probe_ && tasks_[index].doing != TaskRecord::Doing::kResting) probe_->OnCallReturn(id);
  if (!CheckReturn(id, in_script) || !CheckRest(id)) return;
  tasks_[index].doing = TaskRecord::Doing::kResting;
  injector_.DropDisabledTicks();
  if (injector_.AnyWaiting() && !machine_->InterruptsMasked()) {
    ++late_interrupts_;
    // The task comes back to this very instruction.
    injector_.RaiseWaiting(true);
  } else if (in_script) {
    BeginScripted(id);
  } else {
    BeginNext(id);
  }
}

bool CheckedRunner::CheckStart(TaskId id) {
  const uint32_t sp = tasks_[Index(id)].entry_sp = Mailbox(id).out_sp;
  if (!CheckSp(id, sp, "started")) return false;
  if (sp % 8 == 0) return true;
  Fail(Failure{.kind = FindingKind::kStack,
               .rule = "task starts with a misaligned sp",
               .title = fmt::format("task {} started with a misaligned sp", Index(id)),
               .explanation = {fmt::format("sp = {:#010x}, and C code needs a multiple of 8", sp)},
               .layer = "context switch"});
  return false;
}

bool CheckedRunner::CheckWorkload(TaskId id) {
  const cf_mailbox& mailbox = Mailbox(id);
  const OpKind workload = tasks_[Index(id)].workload;
  if (workload == OpKind::kCompute && mailbox.result != mailbox.arguments[0]) {
    return !Fail(StateFailure("a task computed a wrong result",
                              fmt::format("task {} got {:#x} in place of {:#x}", Index(id),
                                          mailbox.result, mailbox.arguments[0])));
  }
  if (workload != OpKind::kIncrement) return true;
  const uint32_t sum = std::min(mailbox.result, kMaxSteps + 1);
  if (sum >= increments_.size()) increments_.resize(sum + 1);
  if (increments_[sum]) {
    return !Fail(StateFailure("an atomic update was lost",
                              fmt::format("two increments both gave {}: task {}'s STREX succeeded "
                                          "although another task had stored since its LDREX",
                                          sum, Index(id))));
  }
  increments_[sum] = true;
  return true;
}

bool CheckedRunner::CheckSchedule(const std::optional<ScheduleError>& error) {
  if (scheduler_.gave_up()) machine_->RequestStop();
  if (!error) return !scheduler_.gave_up();
  static constexpr const char* kRules[] = {"wrong task", "not ready", "wrong result", "idle",
                                           "lock"};
  Failure failure = {.kind = FindingKind::kSchedule,
                     .rule = kRules[static_cast<int>(error->rule)],
                     .title = error->title,
                     .explanation = {error->explanation}};
  if (concrete_) {
    // If the scheduler chose well and another task ran all the same, the port is at fault.
    const bool chose_well = error->rule != ScheduleError::Rule::kWrongResult &&
                            *concrete_->curtid == static_cast<uint32_t>(Index(error->expected));
    failure.layer = chose_well ? "context switch" : "scheduler";
  }
  return !Fail(std::move(failure));
}

bool CheckedRunner::CheckReturn(TaskId id, bool in_script) {
  using enum TaskRecord::Doing;
  TaskRecord& task = tasks_[Index(id)];
  const cf_mailbox& mailbox = Mailbox(id);
  const bool fresh = !stacks_.Holds(id, stacks_.top(id));  // Never created, so `task` is stale.
  const bool returns = !fresh && (task.doing == kCalling || task.doing == kInScript);
  const bool succeeded = (in_script ? machine_->Get(12) : mailbox.result) != 0;
  const Call call = scheduler_.calls()[Index(id)];
  if (options_.timeline != nullptr && (fresh || task.doing != kResting || id != last_task_)) {
    const bool has_result = call.kind == CallKind::kTake || call.kind == CallKind::kLockMutex;
    Log({TimelineEvent::Kind::kReturn,
         step_,
         id,
         !returns      ? ""
         : !has_result ? ""
         : succeeded   ? "got it"
                       : "did not get it",
         returns ? call : Call{},
         {},
         {},
         succeeded});
  }
  counts_.switches += id != dispatched_;
  last_task_ = dispatched_ = id;
  // Registers go first, being the lower layer. A task that should not be running has none to lose.
  const std::optional<ScheduleError> error = scheduler_.Return(id, succeeded);
  const bool ghost = error && error->rule == ScheduleError::Rule::kNotReady;
  if (returns && !ghost && !in_script &&
      Fail(CheckCall(*machine_, mailbox, id, traits_.reserved, step_))) {
    return false;
  }
  if (!CheckSchedule(error)) return false;
  if (task.doing == kStarting) return CheckStart(id);
  if (!returns) return true;
  ++counts_.operations;
  ++counts_.task_calls[static_cast<int>(call.kind)];
  planner_.NoteReturn(id, call, succeeded);
  return in_script || CheckWorkload(id);
}

// What holds whenever the kernel has done all that it was asked. `id` is kNoTask when it is idle.
bool CheckedRunner::CheckRest(TaskId id) {
  const State& state = scheduler_.states()[0];
  if (concrete_) {
    std::optional<RefinementError> error;
    for (const State& possible : scheduler_.states()) {
      error = CheckRefinement(*concrete_, possible, id);
      if (!error) break;
    }
    if (error) {
      Failure failure = StateFailure(error->rule, error->explanation);
      failure.layer = error->layer;
      return !Fail(std::move(failure));
    }
  }
  if (id != kNoTask && traits_.preemptive && !planner_.locked() && machine_->InterruptsMasked()) {
    return !Fail(StateFailure("a task runs with interrupts masked",
                              fmt::format("task {} left the kernel so", Index(id))));
  }
  if (options_.careful && Fail(stacks_.Check())) return false;
  for (TaskSet rest = planner_.TakeFreed(id == kNoTask); rest != 0; rest &= rest - 1) {
    stacks_.Release(First(rest));
  }
  if (id != kNoTask) {
    counts_.unfollowed += interrupt_check_.Forget(id);
    switch_check_.Forget(id);
    idle_rests_ = 0;
    const AbstractTask& task = state[id];
    Cover(0, static_cast<uint32_t>(scheduler_.calls()[Index(id)].kind) |
                 std::bit_width(state.order_size) << 4 |
                 (state.waiting == 0                   ? 0
                  : std::has_single_bit(state.waiting) ? 1
                                                       : 2)
                     << 7 |
                 (task.urgency.low != task.base) << 9 | (scheduler_.states().size() > 1) << 10);
  }
  if (probe_) probe_->OnRest(scheduler_.states());
  injector_.Rest();
  idle_laps_ = 0;
  return true;
}

// Does the books for a call, and fills in `arguments`.
bool CheckedRunner::Begin(TaskId id, const Call& call, const Op& op, uint32_t* arguments) {
  const int priority = guest_.Priority(call.urgency);
  const uint32_t ticks = call.ticks == kForever ? CF_FOREVER : call.ticks;
  uint32_t stack_size = 0;
  if (call.kind == CallKind::kCreate) {
    if (Fail(stacks_.Check(Bit(call.task)))) return false;
    stacks_.Allocate(call.task, op.stack_trim);
    tasks_[Index(call.task)] = {};
    interrupt_check_.Forget(call.task);
    switch_check_.Forget(call.task);
    Mailbox(call.task).float_use = CF_FLOAT_NONE;
    tasks_[Index(call.task)].integer_only = op.integer_only != 0;
    stack_size = stacks_.top(call.task) - stacks_.bottom(call.task);
    Mailbox(call.task).fifth_argument = stack_size;
    arguments[2] = guest_.task_entries[Index(call.task)];
    arguments[3] = stacks_.bottom(call.task);
  }
  if (call.kind >= CallKind::kTake) {
    arguments[0] = call.object;
    arguments[1] = ticks;
  } else if (call.kind != CallKind::kWork) {
    arguments[0] = call.kind == CallKind::kDelay ? ticks : Index(call.task);
    arguments[1] = priority;
  }
  if (options_.timeline != nullptr) {
    Log({TimelineEvent::Kind::kCall,
         step_,
         id,
         call.kind == CallKind::kWork ? WorkloadName(tasks_[Index(id)].workload)
                                      : Describe(call, priority),
         call,
         op,
         {arguments[0], arguments[1], arguments[2], arguments[3], stack_size}});
  }
  // Such a call never returns to be counted.
  counts_.operations += call.kind == CallKind::kExit;
  counts_.task_calls[static_cast<int>(CallKind::kExit)] += call.kind == CallKind::kExit;
  planner_.NoteBegin(id, call);
  scheduler_.Begin(call);
  if (probe_) probe_->OnCall(call);
  traits_.preemptive ? injector_.Arm(op) : machine_->SetAlarm(Injector::kWatchdog);
  return true;
}

void CheckedRunner::BeginNext(TaskId id) {
  TaskRecord& task = tasks_[Index(id)];
  task.script = nullptr;
  for (const Script& script : scripts_) {
    if (script.task != id || task.ran_script || !scripts_used_.insert(&script).second) continue;
    task.script = &script;
    task.ran_script = true;
  }
  static constexpr Op kPlainWork{};
  const Op* op = task.script != nullptr ? &kPlainWork : scripts_.empty() ? cursor_.Next() : nullptr;
  if (op == nullptr || step_ == kMaxSteps) return machine_->RequestStop();
  step_ += task.script == nullptr;

  cf_mailbox& mailbox = Mailbox(id);
  const bool with_fpscr = traits_.preemptive || traits_.preserve_fpscr;
  mailbox.float_use = !guest_.uses_fpu || task.integer_only || traits_.integer_only ? CF_FLOAT_NONE
                      : with_fpscr ? CF_FLOAT_AND_FPSCR
                                   : CF_FLOAT_REGISTERS;
  mailbox.in_sp = stacks_.Descend(id, task.entry_sp - kCanarySize, op->depth);
  mailbox.return_address = guest_.task_entries[Index(id)];
  SeedCall(mailbox, id, step_, *op);
  if (task.script != nullptr) {
    mailbox.function = image_.Find(task.script->function)->pointer();
    return;
  }

  const Call call = planner_.Plan(id, *op);
  mailbox.function = guest_.from_task[static_cast<int>(call.kind)];
  task.workload = OpKind::kWork;
  const bool special =
      op->kind == OpKind::kCompute || (op->kind == OpKind::kIncrement && guest_.increment != 0);
  if (call.kind == CallKind::kWork && special) {
    task.workload = op->kind;
    mailbox.function = op->kind == OpKind::kCompute ? guest_.compute : guest_.increment;
  } else if (call.kind == CallKind::kWork && WorksInOtherState(*op) && traits_.preemptive &&
             guest_.work_other_state != 0) {
    mailbox.function = guest_.work_other_state;
  } else if (call.kind == CallKind::kWork && mailbox.float_use != CF_FLOAT_NONE) {
    mailbox.function = guest_.work_float;
  }
  if (call.kind == CallKind::kWork && traits_.preemptive && task.workload != OpKind::kCompute &&
      PadsSp(*op)) {
    mailbox.in_sp -= 4;
  }
  if (Begin(id, call, *op, mailbox.arguments)) task.doing = TaskRecord::Doing::kCalling;
}

// The run ends early if timing has led it to a call that is no longer valid. What is left of it is
// not counted.
void CheckedRunner::BeginScripted(TaskId id) {
  TaskRecord& task = tasks_[Index(id)];
  if (task.script_position == task.script->calls.size()) return machine_->RequestStop();
  const TimelineEvent& next = task.script->calls[task.script_position++];
  if (!planner_.Allows(id, next.call)) return machine_->RequestStop();
  ++step_;
  uint32_t arguments[4] = {};
  if (Begin(id, next.call, next.op, arguments)) task.doing = TaskRecord::Doing::kInScript;
}

}  // namespace ctxfuzz
