#include "fuzz/kernel/run/dispatcher.h"

#include <algorithm>

#include "fuzz/kernel/run/stops.h"
#include "oracle/kernel/stops.h"

namespace ctxfuzz {

Dispatcher::Dispatcher(RunContext& run) : run_(run) {
  if (run_.guest.cores() > 1) cores_.emplace(run_, tasks_, interrupts_);
  for (const uint32_t entry : run_.image.ExternalCFunctions()) run_.Watch(entry, kWatchFunction);
  if (run_.options.careful && !run_.traits.preemptive) run_.Watch("ctxSwitch", kWatchSwitchEntry);
  if (run_.guest.scheduler.size != 0) {
    run_.Watch(run_.guest.scheduler.begin, kWatchScheduler);
    run_.machine->ReportMaskWrites(true);
  }
}

void Dispatcher::OnWaiverAsked() {
  const uint32_t name = run_.machine->Get(0);
  KnownBugSet asked = 0;
  for (KnownBugSet rest = run_.contract.policy.waivers; rest != 0; rest &= rest - 1) {
    const std::string known = KnownBugNames(rest & -rest)[0] + '\0';
    if (std::ranges::equal(run_.image.Bytes(name, known.size()), known)) asked = rest & -rest;
  }
  run_.recorder.CountWaived(asked);
  run_.machine->Set(0, asked != 0 ? 1 : 0);
}

void Dispatcher::OnFunctionEntry(uint32_t pc) {
  const uint32_t sp = run_.machine->Get(kSp);
  if (sp % kStackAlignment == 0) return;
  const uint32_t caller = run_.image.FunctionAt(Caller()) != nullptr ? Caller() : pc;
  run_.Fail(run_.state.oracle.OnFunctionEntry(run_.image.FunctionAt(pc)->name, sp, caller));
}

bool Dispatcher::OnSwitchReturn() {
  SwitchChecker& switches = run_.state.oracle.switches();
  const std::optional<TaskId> arriving = switches.arriving(run_.core());
  if (!run_.Fail(switches.OnReturn({run_.core(), run_.state.step, *run_.machine}))) return true;
  if (run_.recorder.keeps_timeline()) {
    run_.recorder.Log({TimelineEvent::Kind::kReturn, run_.state.step, *arriving});
  }
  return false;
}

void Dispatcher::OnReach(uint32_t pc, uint16_t tag) {
  if (tag == kWatchStep) return cores_ ? cores_->OnStep(pc) : tasks_.OnStep(pc);
  if (tag == kWatchRacePoint) return cores_ ? cores_->OnRacePoint(pc) : interrupts_.OnRacePoint(pc);
  // The instruction is reported again after the interrupt.
  if ((tag & kWatchRepeat) != 0 && interrupts_.OnRepeat(pc)) return;
  if ((tag & kWatchFunction) != 0) OnFunctionEntry(pc);
  if ((tag & kWatchSwitchReturn) != 0 && !OnSwitchReturn()) return;
  if ((tag & kWatchSwitchEntry) != 0) {
    run_.Watch(run_.state.oracle.switches().OnEntry({run_.core(), run_.state.step, *run_.machine},
                                                    tasks_.FloatUseOf(run_.core_state().last_task)),
               kWatchSwitchReturn);
  }
  if ((tag & kWatchNamed) != 0 && run_.probe) run_.probe->OnReach(pc);
  if ((tag & kWatchNamed) != 0 && pc == assertion_pc_) {
    run_.Fail(
        AssertionFailure(Caller(), run_.image.Where(Caller()), "it called its assertion handler"));
  }
  if ((tag & kWatchNamed) != 0 && pc == waives_pc_) OnWaiverAsked();
  if ((tag & kWatchScheduler) != 0) {
    run_.core_state().scheduler_sp = run_.machine->Get(kSp);
    run_.core_state().idle_laps = 0;
  }
  if ((tag & kWatchHandler) != 0) interrupts_.OnHandler(pc);
  if ((tag & kWatchRacePoint) != 0) OnReach(pc, kWatchRacePoint);
  if ((tag & kWatchTicklessSleep) != 0) idle_.OnTicklessSleep();
  if ((tag & kWatchIdleLoop) != 0) idle_.OnIdleLoop();
  if ((tag & kWatchStep) != 0) OnReach(pc, kWatchStep);
}

void Dispatcher::OnInstruction(uint32_t pc) {
  const RunnerOptions& options = run_.options;
  if (options.observer != nullptr) options.observer->OnInstruction(pc);
  if (options.on_instruction) options.on_instruction(*run_.machine);
  if (options.trace == nullptr) return;
  if (std::optional<Failure> stray = run_.CheckStacks()) {
    stray->pc = options.trace->LastInstruction();
    run_.Fail(std::move(stray));
  }
  options.trace->Record(*run_.machine);
}

// A scheduler that resumes a task by a plain return has loaded its sp, and then its masks.
void Dispatcher::OnMaskWrite() {
  const Machine& machine = *run_.machine;
  if (run_.probe) run_.probe->OnMaskWrite();
  uint32_t& entry_sp = run_.core_state().scheduler_sp;
  if (entry_sp == 0 || !run_.guest.scheduler.Holds(machine.pc())) return;
  const uint32_t sp = machine.Get(kSp);
  if (sp != entry_sp && run_.contract.stacks.Nearest(sp) != kNoTask) OnReturn(true);
}

void Dispatcher::OnFault(const Stop& fault) {
  CoreState& own = run_.core_state();
  if (own.fault) return;
  own.fault = fault;
  own.fault->pc = run_.machine->pc();
  own.faulted = run_.state.oracle.running(run_.core());
}

void Dispatcher::OnException(int exception, Origin origin) {
  Machine& machine = *run_.machine;
  if (run_.options.observer != nullptr) run_.options.observer->OnException(exception, origin);
  if (run_.probe) run_.probe->OnException(exception, origin);
  run_.core_state().activity = Activity::kBusy;
  const bool ours = exception >= kSysTick;
  if (ours) interrupts_.OnTaken(exception, origin);
  if (!run_.traits.preemptive || origin == Origin::kTailChain) return;
  const RegisterFile* recorded = nullptr;
  const uint32_t pc = machine.pc();
  // It may idle on the stack of a task that has ended, and need not be resumed.
  if (run_.guest.scheduler.Holds(pc)) {
    if (cores_) run_.state.oracle.OnIdle(run_.core());
    return;
  }
  run_.Fail(run_.state.oracle.OnExceptionEntry(
      {run_.core(), exception, origin, pc, machine.Get(kSp), run_.state.step, machine}, recorded));
  if (recorded == nullptr || !ours || origin != Origin::kThread) return;
  const bool exclusive = run_.guest.exclusive_begin <= pc && pc < run_.guest.exclusive_end;
  run_.recorder.CountStates(StatesOf(run_.target, *recorded) |
                            (exclusive ? Bit(TaskState::kExclusive) : 0));
}

void Dispatcher::OnReturn(bool to_thread) {
  Machine& machine = *run_.machine;
  if (run_.options.observer != nullptr) run_.options.observer->OnReturn(to_thread);
  if (!run_.traits.preemptive) return;
  KernelOracle& oracle = run_.state.oracle;
  const uint32_t sp = machine.Get(kSp);
  const TaskId task = oracle.stacks().OwnerOf(sp);
  if (to_thread) run_.core_state().scheduler_sp = 0;
  if (run_.probe) run_.probe->OnReturn(to_thread, task);
  if (task != kNoTask) run_.core_state().idle_laps = 0;
  const TaskId before = oracle.running(run_.core());
  std::optional<Failure> failure =
      oracle.OnExceptionExit({run_.core(), to_thread, machine.pc(), sp, run_.state.step, machine});
  if (failure && !run_.target.thumb_only() && !run_.traits.reference) SuspectCopiesInFpu(*failure);
  run_.Fail(std::move(failure));
  run_.recorder.counts.switches += oracle.running(run_.core()) != before;
  if (run_.contract.isolation && to_thread && task != kNoTask && !machine.Privileged())
    run_.CheckIsolation(task);
}

// A real kernel may poke its board now and then, for a watchdog or a trace pin.
std::optional<uint32_t> Dispatcher::OnUnmapped(const MemoryAccess& access) {
  if (cores_ && !access.write && access.address == run_.guest.binding.core_id_register)
    return Index(run_.core());
  const std::optional<uint32_t> value =
      run_.traits.reference ? std::nullopt : peripherals_.Access(access);
  std::set<uint32_t>& touched = run_.recorder.peripherals;
  if (value && touched.size() < kMaxPeripherals) touched.insert(access.address);
  return value;
}

}  // namespace ctxfuzz
