// Wires the drivers and the oracle to the machine, boots, and starts each run.
#include "fuzz/kernel/run/runner.h"

#include <cstring>
#include <nlohmann/json.hpp>

#include "fuzz/kernel/run/boot.h"
#include "fuzz/kernel/run/core_driver.h"
#include "fuzz/kernel/run/idle_driver.h"
#include "fuzz/kernel/run/snapshot.h"
#include "fuzz/kernel/run/stops.h"
#include "fuzz/kernel/run/task_driver.h"
#include "guest/harness/mailbox.h"
#include "oracle/kernel/stops.h"

namespace ctxfuzz {
namespace {

// Enough for a kernel that fills some 100 KB of stacks and pools a byte at a time.
constexpr uint64_t kBootBudget = 3'000'000;
// Only a backstop. The watchdog ends a call that takes too long.
constexpr uint64_t kRunBudget = 1'000'000'000;

bool NeedsStepping(const RunnerOptions& options) {
  return options.trace != nullptr || options.on_instruction || options.observer != nullptr;
}

// Start-up code runs unchecked.
class StartUpObserver final : public Observer {
 public:
  StartUpObserver(Machine& machine, Peripherals& peripherals, uint32_t end)
      : machine_(machine), peripherals_(peripherals), end_(end) {}

  void OnReach(uint32_t pc, uint16_t /*tag*/) override {
    if (pc == end_) machine_.RequestStop();
  }
  std::optional<uint32_t> OnUnmapped(const MemoryAccess& access) override {
    return peripherals_.Access(access);
  }

 private:
  Machine& machine_;
  Peripherals& peripherals_;
  uint32_t end_;
};

class KernelRunner final : public Runner, private Observer {
 public:
  KernelRunner(const Target& target, const Image& image, const KernelTraits& traits,
               const Guest& guest, RunnerOptions options, std::unique_ptr<Machine> machine);
  void Boot();
  Status AttachMonitors();

  std::optional<Failure> Run(const Sequence& sequence, const Snapshot* from) override;
  std::shared_ptr<const Snapshot> RunTo(const Sequence& sequence, size_t place,
                                        const Snapshot* from) override;
  std::optional<Failure> RunScripts(const Sequence& sequence,
                                    std::span<const Script> scripts) override;

  std::optional<Failure> RunAndExtend(Sequence& sequence, const Snapshot* from,
                                      SequenceWriter& writer) override;
  void WatchRacePoint(uint32_t pc) override { run_.Watch(pc, kWatchRacePoint); }

  uint32_t steps_taken() const override { return run_.state.step; }
  uint32_t ticks_taken() const override { return run_.state.ticks; }
  const RunCounts& counts() const override { return run_.recorder.counts; }
  const Guest& guest() const override { return run_.guest; }
  Machine& machine() override { return *run_.machine; }
  const KernelOracle& oracle() const override { return run_.state.oracle; }
  std::span<const uint8_t> transitions_taken() const override {
    return run_.probe ? run_.probe->monitor().marks() : std::span<const uint8_t>();
  }
  int late_interrupts() const override { return run_.state.late_interrupts; }
  std::vector<uint32_t> peripherals() const override {
    return {run_.recorder.peripherals.begin(), run_.recorder.peripherals.end()};
  }

 private:
  void OnReach(uint32_t pc, uint16_t tag) override;
  void OnInstruction(uint32_t pc) override;
  void OnAlarm() override {
    if (cores_) return cores_->OnAlarm();
    if (!run_.traits.preemptive || !interrupts_.OnAlarm()) idle_.OnWatchdog();
  }
  void OnMaskWrite() override;
  void OnException(int exception, Origin origin) override;
  void OnReturn(bool to_thread) override;
  void OnSleep() override { cores_ ? cores_->OnSleep() : idle_.OnSleep(); }
  void OnSpin(uint32_t length, bool again) override { cores_->OnSpin(length, again); }
  void OnAccess(const MemoryAccess& access) override { run_.options.observer->OnAccess(access); }
  std::optional<uint32_t> OnUnmapped(const MemoryAccess& access) override;
  void OnFault(const Stop& fault) override;

  void StartFirstTask();
  void OnWaiverAsked();
  void OnFunctionEntry(uint32_t pc);
  bool OnSwitchReturn();
  void Execute(const Sequence& sequence, uint64_t budget);
  uint32_t CallWhileBooting(uint32_t function);
  void SetClock(const Clock& clock);
  uint32_t Caller() const { return (run_.machine->Get(kLr) & ~1U) - 4; }

  RunContext run_;
  InterruptDriver interrupts_{run_};
  TaskDriver tasks_{run_, interrupts_};
  IdleDriver idle_{run_, interrupts_};
  std::optional<CoreDriver> cores_;  // If there are several.
  Peripherals peripherals_{run_.target, run_.traits.board.get()};
  uint32_t waives_pc_ = run_.Watch("cf_waives", kWatchNamed);
  uint32_t assertion_pc_;
  // Booting sets one of these.
  std::optional<Snapshot> start_;
  std::optional<Failure> boot_failure_;
};

KernelRunner::KernelRunner(const Target& target, const Image& image, const KernelTraits& traits,
                           const Guest& guest, RunnerOptions options,
                           std::unique_ptr<Machine> machine)
    : run_(target, image, traits, guest, std::move(options), std::move(machine)),
      assertion_pc_(run_.Watch("cf_assertion_failed", kWatchNamed)) {
  if (guest.cores() > 1) cores_.emplace(run_, tasks_, interrupts_);
  for (const uint32_t entry : image.ExternalCFunctions()) run_.Watch(entry, kWatchFunction);
  if (run_.options.careful && !traits.preemptive) run_.Watch("ctxSwitch", kWatchSwitchEntry);
  if (guest.scheduler.size != 0) {
    run_.Watch(guest.scheduler.begin, kWatchScheduler);
    run_.machine->ReportMaskWrites(true);
  }
  if (Coverage* coverage = run_.options.coverage) run_.machine->CountEdges(coverage->edges());
  run_.machine->SetStepping(NeedsStepping(run_.options));
  if (run_.options.observer != nullptr)
    run_.options.observer->OnOpen(*run_.machine, run_.contract.stacks);
}

void KernelRunner::StartFirstTask() {
  Machine& machine = *run_.machine;
  if (run_.traits.board) {
    StartUpObserver observer(machine, peripherals_, run_.Watch(kEndOfStartUp, kWatchNamed));
    machine.Run(observer, kStartUpBudget);
  }
  PrepareForKernel(machine, run_.target, run_.image, run_.traits, run_.guest);
  Execute({}, kBootBudget);
  if (run_.failure && !run_.traits.reference &&
      run_.state.tasks[0].doing == TaskRecord::Doing::kStarting) {
    ExplainFailedStart(run_, *run_.failure);
  }
  run_.started = true;
  if (run_.failure) return;
  PrepareForTasks(machine, run_.target, run_.traits, run_.guest);
  if (!run_.contract.isolation) return;
  cf_first_task first{};
  std::memcpy(&first, run_.memory.At(run_.guest.first_task, sizeof first), sizeof first);
  for (const auto [begin, size] : first.kernel_memory)
    run_.contract.isolation->kernel_memory.push_back({begin, size});
}

void KernelRunner::Boot() {
  const TaskId first{0};
  const uint32_t bottom = run_.contract.stacks.bottom(first);
  StartFirstTask();
  CallWhileBooting(run_.guest.started);
  // A delay lets a user's kernel start its own tasks, and shows us where it idles.
  if (!run_.failure && !run_.traits.reference)
    Execute({{{{Opcode::kDelay, {{{1}}}}}}}, kBootBudget);
  const uint32_t ticks = CallWhileBooting(run_.guest.from_task[Index(Opcode::kTickCount)]);
  boot_failure_ = std::move(run_.failure);
  run_.booted = true;
  peripherals_.EndBoot();
  run_.recorder.counts = {};
  if (boot_failure_) return;

  // Only our own kernel is known never to leave a task's stack in thread mode.
  run_.contract.stays_on_task_stacks = run_.traits.reference && run_.target.thumb_only();
  RunState fresh = {KernelOracle(run_.contract)};
  if (cores_) {
    fresh.cores = run_.state.cores;
    // So that the new oracle sees the task come.
    fresh.cores[Index(run_.core())].activity = Activity::kBusy;
  }
  fresh.tasks[0] = {.doing = TaskRecord::Doing::kResting,
                    .asked_for_fpu = true,
                    .core = run_.core(),
                    .entry_sp = run_.state.tasks[0].entry_sp};
  // The kernel may keep something at the bottom too, such as a magic word.
  const uint32_t low = run_.state.oracle.stacks().extent(first).low;
  fresh.oracle.stacks().OnUse(first, FirstWritten(run_.memory, bottom, low) ? bottom : low);
  fresh.oracle.SetTime(ticks);
  run_.state = fresh;
  run_.saved_ranges = RangesToSave(run_);
  start_ = TakeSnapshot(run_);
}

// Returns its result, or 0 if the binding lacks it.
uint32_t KernelRunner::CallWhileBooting(uint32_t function) {
  if (function == 0 || run_.failure) return 0;
  run_.boot_function = function;
  Execute({{Step{}}}, kBootBudget);
  run_.boot_function = 0;
  return tasks_.LastResult(TaskId{0});
}

Status KernelRunner::AttachMonitors() {
  const auto watch = [this](uint32_t pc) { run_.Watch(pc, kWatchNamed); };
  const auto on_violation = [this] {
    const auto [finding, drawing] = run_.probe->Explain();
    run_.Fail(Failure{.kind = FindingKind::kMonitor,
                      .rule = finding.signature,
                      .title = finding.title,
                      .explanation = finding.explanation,
                      .pc = run_.machine->pc(),
                      .details = finding.details,
                      .extra = finding.extra,
                      .files = {{"monitor.json", FormatJson(DrawingToJson(drawing))}}});
  };
  ASSIGN_OR_RETURN(run_.probe, monitor::Probe::Open(*run_.traits.monitors,
                                                    {&run_.target, &run_.image, run_.machine.get(),
                                                     run_.traits.preemptive, run_.contract.concrete,
                                                     watch, on_violation}));
  return Ok();
}

std::optional<Failure> KernelRunner::Run(const Sequence& sequence, const Snapshot* from) {
  run_.recorder.counts.sequences += !run_.pause_at;
  if (boot_failure_) return boot_failure_;
  run_.failure.reset();
  RestoreSnapshot(run_, from != nullptr ? *from : *start_);
  if (run_.recorder.keeps_timeline()) run_.options.timeline->clear();
  if (from == nullptr && sequence.clock) SetClock(*sequence.clock);
  Coverage* const coverage = run_.options.coverage;
  if (coverage != nullptr) coverage->BeginRun();
  Execute(sequence, kRunBudget);
  if (coverage != nullptr) {
    // A monitor keeps its marks, so their number grows when a transition is taken for the first
    // time.
    if (run_.probe) coverage->AddRace(~std::ranges::count(transitions_taken(), 0));
    coverage->EndStep();
  }
  return std::exchange(run_.failure, std::nullopt);
}

std::shared_ptr<const Snapshot> KernelRunner::RunTo(const Sequence& sequence, size_t place,
                                                    const Snapshot* from) {
  run_.pause_at = place;
  const bool failed = Run(sequence, from).has_value();
  run_.pause_at.reset();
  return failed || !run_.state.paused ? nullptr : std::make_shared<Snapshot>(TakeSnapshot(run_));
}

std::optional<Failure> KernelRunner::RunAndExtend(Sequence& sequence, const Snapshot* from,
                                                  SequenceWriter& writer) {
  run_.writer = &writer;
  run_.written = &sequence;
  std::optional<Failure> failure = Run(sequence, from);
  run_.writer = nullptr;
  return failure;
}

std::optional<Failure> KernelRunner::RunScripts(const Sequence& sequence,
                                                std::span<const Script> scripts) {
  run_.scripts = scripts;
  std::optional<Failure> failure = Run(sequence, nullptr);
  run_.scripts = {};
  return failure;
}

// A kernel without such a counter is listed in the gaps.
void KernelRunner::SetClock(const Clock& clock) {
  if (!run_.guest.tick_counter) return;
  const Symbol& counter = *run_.guest.tick_counter;
  const uint64_t ticks = clock.CountIn(counter.size);
  if (uint8_t* memory = run_.machine->Ram(counter.address, counter.size)) {
    std::memcpy(memory, &ticks, counter.size);
    run_.state.oracle.SetTime(static_cast<uint32_t>(ticks));
  }
}

void KernelRunner::Execute(const Sequence& sequence, uint64_t budget) {
  if (!run_.booted) run_.state.cursor = {};
  run_.sequence = &sequence;
  run_.hang.reset();
  if (cores_) cores_->Reset();
  const uint64_t start = run_.machine->instructions();
  Stop stop = run_.machine->Run(*this, budget);
  stop.reason = run_.hang.value_or(stop.reason);
  run_.recorder.counts.instructions += run_.machine->instructions() - start;
  const KnownBugSet ended_by = run_.state.oracle.TakeWaived();
  run_.recorder.CountWaived(ended_by);
  run_.recorder.counts.abandoned += run_.state.oracle.gave_up() && ended_by == 0;
  if (auto stray = run_.CheckStacks();
      stray && StrayWriteComesFirst(run_.failure, run_.options.careful)) {
    run_.failure = std::move(stray);
  }
  // All that followed a fault was the handler's way of dealing with it.
  if (const std::optional<Stop>& fault = run_.core_state().fault;
      fault && !run_.state.oracle.gave_up()) {
    stop = *fault;
    run_.failure.reset();
  }
  if (!run_.failure && stop.reason == StopReason::kRequested) return;
  if (const KnownBugSet bugs = run_.state.oracle.scheduler().Corruption(); bugs != 0) {
    run_.recorder.CountWaived(bugs);
    run_.failure.reset();
    return;
  }
  if (run_.failure) return;
  run_.failure = cores_ && run_.hang ? FailureOfStandstill(run_) : FailureOfStop(run_, stop);
  run_.machine->SetStepping(NeedsStepping(run_.options));
}

void KernelRunner::OnWaiverAsked() {
  const uint32_t name = run_.machine->Get(0);
  KnownBugSet asked = 0;
  for (KnownBugSet rest = run_.contract.policy.waivers; rest != 0; rest &= rest - 1) {
    const std::string known = KnownBugNames(rest & -rest)[0] + '\0';
    if (std::ranges::equal(run_.image.Bytes(name, known.size()), known)) asked = rest & -rest;
  }
  run_.recorder.CountWaived(asked);
  run_.machine->Set(0, asked != 0 ? 1 : 0);
}

void KernelRunner::OnFunctionEntry(uint32_t pc) {
  const uint32_t sp = run_.machine->Get(kSp);
  if (sp % kStackAlignment == 0) return;
  const uint32_t caller = run_.image.FunctionAt(Caller()) != nullptr ? Caller() : pc;
  run_.Fail(run_.state.oracle.OnFunctionEntry(run_.image.FunctionAt(pc)->name, sp, caller));
}

bool KernelRunner::OnSwitchReturn() {
  SwitchChecker& switches = run_.state.oracle.switches();
  const std::optional<TaskId> arriving = switches.arriving(run_.core());
  if (!run_.Fail(switches.OnReturn({run_.core(), run_.state.step, *run_.machine}))) return true;
  if (run_.recorder.keeps_timeline()) {
    run_.recorder.Log({TimelineEvent::Kind::kReturn, run_.state.step, *arriving});
  }
  return false;
}

void KernelRunner::OnReach(uint32_t pc, uint16_t tag) {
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

void KernelRunner::OnInstruction(uint32_t pc) {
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
void KernelRunner::OnMaskWrite() {
  const Machine& machine = *run_.machine;
  if (run_.probe) run_.probe->OnMaskWrite();
  uint32_t& entry_sp = run_.core_state().scheduler_sp;
  if (entry_sp == 0 || !run_.guest.scheduler.Holds(machine.pc())) return;
  const uint32_t sp = machine.Get(kSp);
  if (sp != entry_sp && run_.contract.stacks.Nearest(sp) != kNoTask) OnReturn(true);
}

void KernelRunner::OnFault(const Stop& fault) {
  CoreState& own = run_.core_state();
  if (own.fault) return;
  own.fault = fault;
  own.fault->pc = run_.machine->pc();
  own.faulted = run_.state.oracle.running(run_.core());
}

void KernelRunner::OnException(int exception, Origin origin) {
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

void KernelRunner::OnReturn(bool to_thread) {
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
std::optional<uint32_t> KernelRunner::OnUnmapped(const MemoryAccess& access) {
  if (cores_ && !access.write && access.address == run_.guest.binding.core_id_register)
    return Index(run_.core());
  const std::optional<uint32_t> value =
      run_.traits.reference ? std::nullopt : peripherals_.Access(access);
  std::set<uint32_t>& touched = run_.recorder.peripherals;
  if (value && touched.size() < kMaxPeripherals) touched.insert(access.address);
  return value;
}

}  // namespace

Result<std::unique_ptr<Runner>> Runner::Open(const Target& target, const Image& image,
                                             const KernelTraits& traits, RunnerOptions options) {
  ASSIGN_OR_RETURN(const Guest guest, FindGuest(image, traits.preemptive));
  if (guest.data_end > guest.harness_base + CF_HARNESS_SIZE / 2)
    return Fail("the image has more than 2 MB of data, which leaves no room for stacks");
  if (traits.preemptive && !target.thumb_only() && guest.from_handler[Index(Opcode::kTick)] == 0)
    return Fail("the binding does not define cf_tick, which a kernel for {} needs", target.name);
  if (guest.binding.isolates_tasks != 0 &&
      (!target.thumb_only() || target.architecture == Architecture::kV6M))
    return Fail(
        "the binding has isolates_tasks, and only the MPUs of ARMv7-M and ARMv8-M are modelled");
  if (guest.cores() > 1 && (traits.monitors || traits.many_tasks))
    return Fail("monitors and benchmarks need a kernel for one core");
  const bool exact =
      traits.preemptive || !image.Find("SVC_Handler")->weak || NeedsStepping(options);
  const uint32_t stacks = StacksOf(traits, guest, image).base;
  const AddressRange scribbled = {stacks, guest.harness_base + CF_HARNESS_SIZE - stacks};
  ASSIGN_OR_RETURN(std::unique_ptr<Machine> machine,
                   OpenMachineFor(target, image, traits, guest,
                                  {.by_block = !exact,
                                   .scribbled = options.scribble ? scribbled : AddressRange(),
                                   .misaligned_sp_tag = kWatchFunction}));
  auto runner = std::make_unique<KernelRunner>(target, image, traits, guest, std::move(options),
                                               std::move(machine));
  runner->Boot();
  if (traits.monitors) RETURN_IF_ERROR(runner->AttachMonitors());
  return std::unique_ptr<Runner>(std::move(runner));
}

}  // namespace ctxfuzz
