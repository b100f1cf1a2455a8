#include "fuzz/kernel/run/task_driver.h"

#include <utility>

#include "fuzz/kernel/run/register_values.h"
#include "fuzz/kernel/run/state_features.h"

namespace ctxfuzz {
namespace {

static_assert(static_cast<int>(FloatUse::kNone) == CF_FLOAT_NONE &&
              static_cast<int>(FloatUse::kRegisters) == CF_FLOAT_REGISTERS &&
              static_cast<int>(FloatUse::kRegistersAndFpscr) == CF_FLOAT_AND_FPSCR);

// How much of the caller's own stack, just above sp, tasks.S fills.
constexpr uint32_t kCanarySize = 8;

std::string DescribeResult(const Call& call, CallResult result) {
  const Operation& operation = OperationOf(call.code);
  if (operation.returns != Returns::kNothing && operation.returns != Returns::kStatus &&
      operation.returns != Returns::kMemory)
    return "got " + Describe(call.code, result);
  if (operation.Is(kSends)) return result == CallResult::kSucceeded ? "sent it" : "did not send it";
  if (!operation.Has(Parameter::kTimeout)) return "";
  return result == CallResult::kSucceeded ? "got it" : "did not get it";
}

}  // namespace

TaskDriver::TaskDriver(RunContext& run, InterruptDriver& interrupts)
    : run_(run),
      interrupts_(interrupts),
      mailboxes_(reinterpret_cast<cf_mailbox*>(
          run.machine->Ram(run.guest.mailboxes, kMaxTasks * sizeof(cf_mailbox)))),
      mark_pc_(run.Watch("cf_mark", kWatchStep)) {
  run.Watch("cf_step", kWatchStep);
}

std::optional<TaskId> TaskDriver::Receive(uint32_t pc) {
  Machine& machine = *run_.machine;
  RunState& state = run_.state;
  const bool in_script = pc == mark_pc_;
  const uint32_t offset = in_script ? 0 : machine.Get(1) - run_.guest.mailboxes;
  const uint32_t index = in_script ? Index(run_.contract.stacks.Nearest(machine.Get(kSp)))
                                   : offset / sizeof(cf_mailbox);
  if (index >= kMaxTasks || offset % sizeof(cf_mailbox) != 0 ||
      (in_script && state.tasks[index].script == nullptr)) {
    run_.Fail(
        Failure{.rule = "jump into the harness", .title = "a stray jump landed in the harness"});
    return std::nullopt;
  }
  const auto task = static_cast<TaskId>(index);
  if (!state.paused && !Arrive(task, in_script)) return std::nullopt;
  state.tasks[index].doing = TaskRecord::Doing::kResting;
  return task;
}

void TaskDriver::OnStep(uint32_t pc) {
  RunState& state = run_.state;
  const std::optional<TaskId> received = Receive(pc);
  if (!received) return;
  const TaskId task = *received;
  if (std::exchange(state.paused, false)) return BeginNext(task);
  if (!run_.Rest(task)) return;
  if (interrupts_.AnyWaiting() && !run_.machine->InterruptsMasked()) {
    ++state.late_interrupts;
    // The task comes back to this very instruction.
    interrupts_.RaiseWaiting(true);
  } else if (pc == mark_pc_) {
    BeginScripted(task);
  } else {
    BeginNext(task);
  }
}

bool TaskDriver::Arrive(TaskId task, bool in_script) {
  using enum TaskRecord::Doing;
  using From = ArrivalEvent::From;
  KernelOracle& oracle = run_.state.oracle;
  TaskRecord& record = run_.state.tasks[Index(task)];
  const cf_mailbox& mailbox = mailboxes_[Index(task)];
  // The record of a task that was never created is stale.
  const bool exists = (oracle.stacks().allocated() & Bit(task)) != 0;
  const From from = !exists || record.doing == kStarting ? From::kStart
                    : record.doing == kResting           ? From::kInterrupt
                                                         : From::kCall;
  const Call call = from == From::kCall ? oracle.scheduler().calls()[Index(task)] : Call{};
  const uint32_t returned =
      run_.guest.Returned(call.code, in_script ? run_.machine->Get(12) : mailbox.result);
  const TaskId last_task = std::exchange(run_.core_state().last_task, task);
  if (run_.probe && from != From::kInterrupt) run_.probe->OnCallReturn(task);
  if (run_.recorder.keeps_timeline() && (from != From::kInterrupt || task != last_task)) {
    const CallResult result = ResultOf(call.code, returned);
    run_.recorder.Log({.kind = TimelineEvent::Kind::kReturn,
                       .step = run_.state.step,
                       .task = task,
                       .text = DescribeResult(call, result),
                       .call = call,
                       .result = result});
  }
  if (RunObserver* observer = run_.options.observer) {
    observer->OnRest(oracle.scheduler(),
                     {task, from == From::kStart,
                      from == From::kCall ? std::optional(call) : std::nullopt, returned});
  }
  run_.recorder.counts.switches += task != oracle.running(run_.core());

  const uint32_t canary[] = {run_.guest.mailboxes + Index(task) * uint32_t{sizeof mailbox},
                             mailbox.in_sp};
  const uint8_t* stack = run_.memory.At(mailbox.in_sp, kCanarySize);
  const ReturnEvent registers = {
      run_.core(),
      task,
      run_.state.step,
      FloatUseOf(task),
      {mailbox.in_core, mailbox.in_doubles, mailbox.in_sp, mailbox.in_fpscr},
      {mailbox.out_core, mailbox.out_doubles, mailbox.out_sp, mailbox.out_fpscr},
      {reinterpret_cast<const uint8_t*>(canary), kCanarySize},
      {stack, stack != nullptr ? kCanarySize : 0}};
  if (!run_.Passes(oracle.OnArrival({run_.core(), task, from, run_.machine->pc(), mailbox.out_sp,
                                     mailbox.arguments[0], returned,
                                     from == From::kCall && !in_script ? &registers : nullptr}))) {
    return false;
  }
  if (run_.contract.isolation) {
    if (std::exchange(record.lent_privilege, false) && exists) run_.machine->SetPrivileged(false);
    if (!run_.CheckIsolation(task)) return false;
  }
  run_.recorder.counts.migrations +=
      std::exchange(record.core, run_.core()) != run_.core() && from != From::kStart;
  if (from == From::kStart) record.entry_sp = mailbox.out_sp;
  if (from == From::kCall) run_.recorder.CountCall(call.code);
  return true;
}

// Tells the oracle of a call, and fills in `arguments`.
bool TaskDriver::Begin(TaskId task, const Call& call, const Step& step, std::optional<Place> place,
                       uint32_t* arguments) {
  KernelOracle& oracle = run_.state.oracle;
  run_.guest.PassArguments(call, false, arguments);
  uint32_t stack_size = 0;
  if (OperationOf(call.code).Has(Parameter::kNewTask)) {
    if (run_.Fail(run_.CheckStacks(Bit(call.task)))) return false;
    oracle.OnCreate(call.task, run_.contract.isolation ? 0 : step.stack_trim);
    run_.state.tasks[Index(call.task)] = {.integer_only = step.integer_only};
    arguments[2] = run_.guest.task_entries[Index(call.task)];
    arguments[3] = run_.contract.stacks.bottom(call.task);
    stack_size = oracle.stacks().extent(call.task).top - arguments[3];
    mailboxes_[Index(call.task)].float_use = CF_FLOAT_NONE;
    mailboxes_[Index(call.task)].fifth_argument = stack_size;
  }
  if (run_.recorder.keeps_timeline()) {
    run_.recorder.Log(
        {.kind = TimelineEvent::Kind::kCall,
         .step = run_.state.step,
         .task = task,
         .text = Describe(call, run_.guest.Priority(call.urgency)),
         .call = call,
         .place = place,
         .asked = step,
         .arguments = {arguments[0], arguments[1], arguments[2], arguments[3], stack_size}});
  }
  // Such a call never returns to be counted.
  if (call.code == Opcode::kExit) run_.recorder.CountCall(call.code);
  if (call.code == Opcode::kCatchUp) run_.state.ticks += call.value;
  oracle.OnCall(run_.core(), call);
  if (run_.probe) run_.probe->OnCall(call);
  if (run_.guest.cores() > 1) return true;
  run_.traits.preemptive ? interrupts_.Arm(step, place)
                         : run_.machine->SetAlarm(kWatchdogInstructions);
  return true;
}

// Fills in all of the mailbox's input but the function.
cf_mailbox& TaskDriver::Prepare(TaskId task, const Step& step) {
  const TaskRecord& record = run_.state.tasks[Index(task)];
  const KernelTraits& traits = run_.traits;
  cf_mailbox& mailbox = mailboxes_[Index(task)];
  mailbox.float_use = !run_.guest.uses_fpu || record.integer_only || traits.integer_only
                          ? CF_FLOAT_NONE
                      : traits.preemptive || traits.preserve_fpscr ? CF_FLOAT_AND_FPSCR
                                                                   : CF_FLOAT_REGISTERS;
  if (mailbox.float_use != CF_FLOAT_NONE && record.asked_for_fpu)
    run_.state.oracle.OnFpContext(task);
  if (const auto [begin, size] = mailbox.system_call_stack; size != 0)
    run_.state.oracle.stacks().OnSystemCallStack(task, {begin, size});
  // As deep as the step asks, or as there is room.
  const StackLayout& stacks = run_.contract.stacks;
  const uint32_t start = record.entry_sp - kCanarySize;
  const uint32_t floor = stacks.bottom(task) + stacks.reserve;
  mailbox.in_sp = start - std::min(8 * step.depth % stacks.size, start > floor ? start - floor : 0);
  run_.state.oracle.stacks().OnUse(task, mailbox.in_sp - stacks.reserve);
  mailbox.return_address = run_.guest.task_entries[Index(task)];
  SeedRegisters(mailbox, task, run_.state.step, step);
  return mailbox;
}

const Script* TaskDriver::TakeScript(TaskId task) {
  if (std::exchange(run_.state.tasks[Index(task)].ran_script, true)) return nullptr;
  for (size_t i = 0; i < run_.scripts.size(); ++i) {
    const uint64_t bit = uint64_t{1} << i;
    if (run_.scripts[i].task != task || (run_.state.scripts_used & bit) != 0) continue;
    run_.state.scripts_used |= bit;
    return &run_.scripts[i];
  }
  return nullptr;
}

bool TaskDriver::AskForFpu(TaskId task) {
  TaskRecord& record = run_.state.tasks[Index(task)];
  if (run_.guest.use_fpu == 0 || record.asked_for_fpu || record.integer_only) return false;
  cf_mailbox& mailbox = Prepare(task, {});
  mailbox.float_use = CF_FLOAT_NONE;
  mailbox.function = run_.guest.use_fpu;
  return record.asked_for_fpu = true;
}

void TaskDriver::BeginNext(TaskId task) {
  RunState& state = run_.state;
  TaskRecord& record = state.tasks[Index(task)];
  if (AskForFpu(task)) return;
  if (!run_.scripts.empty()) {
    record.script = TakeScript(task);
    if (record.script == nullptr) return run_.machine->RequestStop();
    Prepare(task, {}).function = run_.image.Find(record.script->function)->pointer();
    return;
  }
  state.paused = run_.pause_at && state.cursor.IsAt(*run_.sequence, *run_.pause_at);
  if (state.paused) return run_.machine->RequestStop();
  std::optional<size_t> place = state.cursor.Next(*run_.sequence);
  if (!place && run_.writer != nullptr) {
    run_.writer->Extend(run_.Now(), *run_.written);
    place = state.cursor.Next(*run_.sequence);
  }
  if (!place || state.step == kMaxSteps) return run_.machine->RequestStop();
  BeginStep(task, *place);
}

void TaskDriver::BeginStep(TaskId task, size_t place) {
  RunState& state = run_.state;
  TaskRecord& record = state.tasks[Index(task)];
  ++state.step;
  const Step& step = run_.sequence->steps[place];
  cf_mailbox& mailbox = Prepare(task, step);
  KnownBugSet avoided = 0;
  const Call call = run_.planner.Plan(task, step.action, &avoided);
  run_.recorder.CountWaived(avoided);
  if (Coverage* coverage = run_.options.coverage; coverage != nullptr && run_.booted) {
    const FamilySet families = state.oracle.usage().families | Bit(OperationOf(call.code).family);
    coverage->BeginStep(state.cursor.reach(), families == Bit(ApiFamily::kCore));
    if (run_.guest.cores() > 1) {
      CoverCores(state.oracle, run_.core(), call, *coverage);
    } else if (run_.traits.preemptive) {
      CoverState(state.oracle, task, call, run_.TicksToWrap(), *coverage);
    }
  }
  const bool floats = call.code == Opcode::kWork && mailbox.float_use != CF_FLOAT_NONE;
  mailbox.function = floats ? run_.guest.work_float : run_.guest.from_task[Index(call.code)];
  if (run_.boot_function != 0) mailbox.function = run_.boot_function;
  record.lent_privilege =
      run_.contract.isolation &&
      (run_.boot_function != 0 || run_.guest.privileged_calls[Index(call.code)]);
  if (record.lent_privilege) run_.machine->SetPrivileged(true);
  if (step.padded && run_.traits.preemptive && MayBePadded(call.code)) mailbox.in_sp -= 4;
  // Booting's own step is in nobody's sequence.
  const auto at = run_.booted ? std::optional(Place{static_cast<uint16_t>(place)}) : std::nullopt;
  if (Begin(task, call, step, at, mailbox.arguments)) {
    record.doing = TaskRecord::Doing::kCalling;
  }
}

// The run ends early if timing has led it to a call that is no longer valid. What is left of it is
// not counted.
void TaskDriver::BeginScripted(TaskId task) {
  TaskRecord& record = run_.state.tasks[Index(task)];
  if (record.script_position == record.script->calls.size()) return run_.machine->RequestStop();
  const TimelineEvent& next = record.script->calls[record.script_position++];
  if (!run_.planner.Allows(task, next.call)) return run_.machine->RequestStop();
  ++run_.state.step;
  uint32_t arguments[4] = {};
  if (Begin(task, next.call, next.asked, next.place, arguments))
    record.doing = TaskRecord::Doing::kInScript;
}

}  // namespace ctxfuzz
