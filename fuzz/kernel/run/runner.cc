// Boots an image, and starts and ends each run.
#include "fuzz/kernel/run/runner.h"

#include <cstring>
#include <nlohmann/json.hpp>

#include "fuzz/kernel/run/boot.h"
#include "fuzz/kernel/run/dispatcher.h"
#include "fuzz/kernel/run/snapshot.h"
#include "fuzz/kernel/run/stops.h"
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

class KernelRunner final : public Runner {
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
  void StartFirstTask();
  void Execute(const Sequence& sequence, uint64_t budget);
  uint32_t CallWhileBooting(uint32_t function);
  void SetClock(const Clock& clock);

  RunContext run_;
  Dispatcher dispatcher_{run_};
  // Booting sets one of these.
  std::optional<Snapshot> start_;
  std::optional<Failure> boot_failure_;
};

KernelRunner::KernelRunner(const Target& target, const Image& image, const KernelTraits& traits,
                           const Guest& guest, RunnerOptions options,
                           std::unique_ptr<Machine> machine)
    : run_(target, image, traits, guest, std::move(options), std::move(machine)) {
  if (Coverage* coverage = run_.options.coverage) run_.machine->CountEdges(coverage->edges());
  run_.machine->SetStepping(NeedsStepping(run_.options));
  if (run_.options.observer != nullptr)
    run_.options.observer->OnOpen(*run_.machine, run_.contract.stacks);
}

void KernelRunner::StartFirstTask() {
  Machine& machine = *run_.machine;
  if (run_.traits.board) {
    StartUpObserver observer(machine, dispatcher_.peripherals(),
                             run_.Watch(kEndOfStartUp, kWatchNamed));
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
  dispatcher_.peripherals().EndBoot();
  run_.recorder.counts = {};
  if (boot_failure_) return;

  // Only our own kernel is known never to leave a task's stack in thread mode.
  run_.contract.stays_on_task_stacks = run_.traits.reference && run_.target.thumb_only();
  RunState fresh = {KernelOracle(run_.contract)};
  if (run_.guest.cores() > 1) {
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
  return dispatcher_.tasks().LastResult(TaskId{0});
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
  dispatcher_.BeginRun();
  const uint64_t start = run_.machine->instructions();
  Stop stop = run_.machine->Run(dispatcher_, budget);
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
  run_.failure =
      run_.guest.cores() > 1 && run_.hang ? FailureOfStandstill(run_) : FailureOfStop(run_, stop);
  run_.machine->SetStepping(NeedsStepping(run_.options));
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
