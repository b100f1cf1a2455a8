// Booting, the snapshot, and what a stop of the machine means.
#include <cstring>

#include "emu/unicorn/open.h"
#include "fuzz/kernel/run/checked_runner.h"
#include "fuzz/kernel/run/stops.h"

namespace ctxfuzz {
namespace {

// Enough for a kernel that fills some 100 KB of stacks and pools a byte at a time.
constexpr uint64_t kBootBudget = 3'000'000;
// Only a backstop. The injector's watchdog ends a call that takes too long.
constexpr uint64_t kRunBudget = 1'000'000'000;
// Where handlers keep their frames. Restoring it makes even uninitialised reads repeat.
constexpr uint32_t kMainStackRestored = 1024;

// A user's kernel may fill each new stack, which takes time. A cooperative port is cheap, and gets
// stacks deep enough to upset one that keeps sp in too few bits.
struct Limits {
  TaskSet ids;
  uint32_t stack_size;
  uint32_t stack_reserve;
};
Limits LimitsOf(const KernelTraits& traits) {
  if (!traits.reference)
    return {traits.many_tasks ? 0x7fffffffU : (1U << CF_KERNEL_TASKS) - 1, 2048, 1280};
  if (traits.preemptive) return {0x7fffffff, 4096, 2048};  // Id 31 is the idle task.
  return {0xffffffff, 40960, 2048};
}

Policy PolicyOf(const KernelTraits& traits, const Guest& guest) {
  Policy policy = traits.policy;
  policy.slice_ticks = guest.binding.slice_ticks < kForever ? guest.binding.slice_ticks : 0;
  policy.preempts = guest.binding.never_preempts == 0;
  return policy;
}

bool NeedsStepping(const RunnerOptions& options) {
  return options.trace != nullptr || options.on_instruction || options.observer != nullptr;
}

}  // namespace

RunCounts& RunCounts::operator+=(const RunCounts& more) {
  sequences += more.sequences;
  operations += more.operations;
  switches += more.switches;
  interrupts += more.interrupts;
  instructions += more.instructions;
  abandoned += more.abandoned;
  unfollowed += more.unfollowed;
  unrepeatable += more.unrepeatable;
  const auto add = [](auto& counts, const auto& others) {
    std::ranges::transform(counts, others, counts.begin(), std::plus());
  };
  add(task_calls, more.task_calls);
  add(handler_calls, more.handler_calls);
  add(lines, more.lines);
  add(states, more.states);
  return *this;
}

Result<std::unique_ptr<Runner>> Runner::Open(const Target& target, const Image& image,
                                             const KernelTraits& traits, RunnerOptions options) {
  ASSIGN_OR_RETURN(const Guest guest, FindGuest(image, traits.preemptive));
  if (image.data_end() > CF_STACKS_BASE) {
    return ctxfuzz::Fail("the image has more than 2 MB of data, which leaves no room for stacks");
  }
  int bits = traits.priority_bits != 0 ? traits.priority_bits
                                       : static_cast<int>(guest.binding.priority_bits);
  if (bits == 0) bits = target.architecture == Architecture::kV6M ? 2 : 8;
  const bool exact =
      traits.preemptive || !image.Find("SVC_Handler")->weak || NeedsStepping(options);
  ASSIGN_OR_RETURN(std::unique_ptr<Machine> machine,
                   OpenMachine(target, image,
                               {.by_block = !exact,
                                .scribble_floor = options.scribble ? CF_STACKS_BASE : UINT32_MAX,
                                .priority_bits = bits,
                                .misaligned_sp_tag = CheckedRunner::kFunction}));
  auto runner = std::make_unique<CheckedRunner>(target, image, traits, std::move(options), guest,
                                                std::move(machine));
  runner->Boot();
  if (traits.monitors) RETURN_IF_ERROR(runner->AttachMonitors());
  return std::unique_ptr<Runner>(std::move(runner));
}

CheckedRunner::CheckedRunner(const Target& target, const Image& image, const KernelTraits& traits,
                             RunnerOptions options, const Guest& guest,
                             std::unique_ptr<Machine> machine)
    : target_(target),
      image_(image),
      data_end_(image.data_end()),
      traits_(traits),
      options_(std::move(options)),
      guest_(guest),
      machine_(std::move(machine)),
      mailboxes_(reinterpret_cast<cf_mailbox*>(
          machine_->Ram(guest.mailboxes, kMaxTasks * sizeof(cf_mailbox)))),
      concrete_(traits.reference ? FindConcreteKernel(image, *machine_) : std::nullopt),
      scheduler_(PolicyOf(traits, guest), Urgency{}),
      planner_(guest_, scheduler_, LimitsOf(traits).ids, traits.preemptive),
      stacks_(*machine_, LimitsOf(traits).stack_size, LimitsOf(traits).stack_reserve),
      injector_(*machine_, target,
                traits.ticks_regardless || guest.binding.application_starts_tick != 0),
      interrupt_check_(traits.reserved) {
  for (const uint32_t entry : image.ExternalCFunctions()) Watch(entry, kFunction);
  Watch("cf_step", kStep);
  mark_pc_ = Watch("cf_mark", kStep);
  assertion_pc_ = Watch("cf_assertion_failed", kNamed);
  handler_asks_pc_ = Watch("cf_handler_asks", kHandler);
  Watch("cf_handler_answers", kHandler);
  if (options_.careful && !traits.preemptive) Watch("ctxSwitch", kSwitchEntry);
  if (!options_.coverage.empty()) {
    machine_->CountEdges(options_.coverage.first(options_.coverage.size() / 2));
  }
  machine_->SetStepping(NeedsStepping(options_));
  if (options_.observer != nullptr) options_.observer->OnOpen(*machine_, stacks_);
}

void CheckedRunner::Watch(uint32_t address, Tag tag, bool on) {
  uint8_t& tags = tags_[address & ~1U];
  tags = on ? tags | tag : tags & ~tag;
  machine_->Watch(address & ~1U, tags);
}

uint32_t CheckedRunner::Watch(std::string_view symbol, Tag tag) {
  const Symbol* found = image_.Find(symbol);
  if (found != nullptr) Watch(found->address, tag);
  return found != nullptr ? found->address : 0;
}

void CheckedRunner::Boot() {
  const TaskId first{0};
  stacks_.Allocate(first, 0);
  const cf_first_task task = {guest_.Priority(planner_.first_urgency()), stacks_.bottom(first),
                              stacks_.top(first) - stacks_.bottom(first)};
  std::memcpy(machine_->Ram(guest_.first_task, sizeof task), &task, sizeof task);
  scheduler_.Reset(planner_.first_urgency());
  Execute({}, kBootBudget);
  if (failure_ && !traits_.reference && tasks_[0].doing == TaskRecord::Doing::kStarting) {
    ExplainFailedStart(*failure_);
  }
  started_ = true;
  // A delay lets a user's kernel start its own tasks, and shows us where it idles.
  if (!failure_ && !traits_.reference) Execute({{.kind = OpKind::kDelay}}, kBootBudget);
  boot_failure_ = std::move(failure_);
  booted_ = true;
  counts_ = {};
  if (!boot_failure_) SaveSnapshot();
}

void CheckedRunner::ExplainFailedStart(Failure& failure) const {
  cf_first_task task{};
  std::memcpy(&task, machine_->Ram(guest_.first_task, sizeof task), sizeof task);
  if (task.mistake == CF_CREATE_FAILED || task.mistake == CF_START_RETURNED) {
    failure.rule = failure.title =
        task.mistake == CF_CREATE_FAILED ? "cf_create returned 0" : "cf_start returned";
    failure.explanation.clear();
    failure.advice =
        "The kernel never started its first task. cf_start must set it up, call "
        "cf_create_first_task and start the scheduler";
  }
  failure.caveat =
      "this is before the first task runs. None of the board's start-up code has run, and the NVIC "
      "has the priority bits that the binding or --priority-bits gives it";
}

Status CheckedRunner::AttachMonitors() {
  const auto watch = [this](uint32_t pc) { Watch(pc, kNamed); };
  const auto on_violation = [this] {
    const auto violation = std::make_shared<monitor::Explained>(probe_->Explain());
    Fail(Failure{.kind = FindingKind::kMonitor,
                 .rule = violation->finding.signature,
                 .title = violation->finding.title,
                 .explanation = violation->finding.explanation,
                 .pc = machine_->pc(),
                 .violation = violation});
  };
  ASSIGN_OR_RETURN(probe_,
                   monitor::Probe::Open(*traits_.monitors,
                                        {&target_, &image_, machine_.get(), traits_.preemptive,
                                         concrete_, watch, on_violation}));
  probe_->monitor().CountIn(options_.coverage.last(options_.coverage.size() / 8));
  return Ok();
}

uint32_t CheckedRunner::HeapEnd() const {
  uint32_t end = 0;
  std::memcpy(&end, machine_->Ram(guest_.heap_break, sizeof end), sizeof end);
  return std::clamp<uint32_t>(end, data_end_, CF_STACKS_BASE);
}

void CheckedRunner::SaveSnapshot() {
  const uint32_t end = HeapEnd();
  const uint8_t* data = machine_->Ram(CF_RAM_BASE, CF_RAM_SIZE);
  saved_data_.assign(data + (CF_DATA_BASE - CF_RAM_BASE), data + (end - CF_RAM_BASE));
  saved_data_.insert(saved_data_.end(), data + CF_RAM_SIZE - kMainStackRestored,
                     data + CF_RAM_SIZE);
  first_entry_sp_ = tasks_[0].entry_sp;
  stacks_.Save();
  machine_->Save();
}

std::optional<Failure> CheckedRunner::Run(const Sequence& sequence,
                                          std::span<const Script> scripts) {
  ++counts_.sequences;
  if (boot_failure_) return boot_failure_;
  uint8_t* ram = machine_->Ram(CF_RAM_BASE, CF_RAM_SIZE);
  const size_t data_size = saved_data_.size() - kMainStackRestored;
  // The heap that the last run added must be as fresh for this one.
  const uint32_t saved_end = CF_DATA_BASE + data_size;
  std::memset(ram + (saved_end - CF_RAM_BASE), 0, std::max(HeapEnd(), saved_end) - saved_end);
  std::memcpy(ram + (CF_DATA_BASE - CF_RAM_BASE), saved_data_.data(), data_size);
  std::memcpy(ram + CF_RAM_SIZE - kMainStackRestored, &saved_data_[data_size], kMainStackRestored);
  machine_->Restore();
  stacks_.Reset();
  scheduler_.Reset(planner_.first_urgency());
  planner_.Reset();
  injector_.Reset();
  interrupt_check_.Reset();
  switch_check_.Reset();
  tasks_[0] = {.doing = TaskRecord::Doing::kResting, .entry_sp = first_entry_sp_};
  scripts_ = scripts;
  scripts_used_.clear();
  increments_.clear();
  handler_calls_.clear();
  last_task_ = dispatched_ = TaskId{0};
  step_ = masked_looks_ = idle_laps_ = idle_rests_ = late_interrupts_ = 0;
  if (options_.timeline != nullptr) options_.timeline->clear();
  if (!sequence.empty() && sequence[0].kind == OpKind::kSetClock) SetClock(sequence[0]);
  Execute(sequence, kRunBudget);
  return std::move(failure_);
}

void CheckedRunner::SetClock(const Op& op) {
  if (!guest_.tick_counter) return;
  const Symbol& counter = *guest_.tick_counter;
  // Short of the unsigned wrap, or of the signed one.
  const uint64_t wrap = (op.task & 1) == 0 ? 0 : uint64_t{1} << (8 * counter.size - 1);
  const uint64_t ticks = wrap - 1 - op.arg % 16;
  if (uint8_t* memory = machine_->Ram(counter.address, counter.size)) {
    std::memcpy(memory, &ticks, counter.size);
  }
}

void CheckedRunner::Execute(const Sequence& sequence, uint64_t budget) {
  cursor_ = OpCursor(sequence);
  failure_.reset();
  if (probe_) probe_->Begin(true);
  const uint64_t start = machine_->now();
  hang_.reset();
  Stop stop = machine_->Run(*this, budget);
  if (hang_) stop.reason = *hang_;
  counts_.instructions += machine_->now() - start;
  counts_.abandoned += scheduler_.gave_up();
  // A stray write comes first: whatever else went wrong may follow from it.
  if (auto stray = stacks_.Check(); stray && !(failure_ && failure_->kind == FindingKind::kStack)) {
    if (options_.careful && failure_ && failure_->kind == FindingKind::kRegister) return;
    failure_ = std::move(stray);
  }
  if (!failure_ && stop.reason != StopReason::kRequested) failure_ = FailureOf(stop);
}

bool CheckedRunner::Fail(std::optional<Failure> failure) {
  if (!failure) return false;
  if (!failure_) failure_ = std::move(failure);
  machine_->RequestStop();
  return true;
}

Failure CheckedRunner::FailureOf(const Stop& stop) {
  if (stop.is_fault()) return FaultFailure(image_, stop, !traits_.reference);
  const HangContext context = {!traits_.reference, machine_->InterruptsMasked(), started_};
  EndlessLoop loop = {.pc = stop.pc};
  // A cooperative port runs by blocks, which cannot be stepped.
  if (traits_.preemptive) loop = FollowLoop(target_, image_, *machine_);
  machine_->SetStepping(NeedsStepping(options_));
  if (stop.reason == StopReason::kAsleep) {
    loop.sleeps = true;
    if (loop.polled.empty()) loop.pc = stop.pc;
  }
  return HangFailure(image_, loop, context);
}

void CheckedRunner::Hang(StopReason reason) {
  hang_ = reason;
  machine_->RequestStop();
}

void CheckedRunner::CheckAlignment(uint32_t pc) {
  const uint32_t sp = machine_->Get(kSp);
  if (sp % 8 == 0) return;
  const uint32_t caller = (machine_->Get(kLr) & ~1U) - 4;
  Fail(Failure{
      .kind = FindingKind::kStack,
      .rule = "call with a misaligned sp",
      .title = fmt::format("{} was called with a misaligned sp", image_.FunctionAt(pc)->name),
      .explanation = {fmt::format("sp = {:#010x}, and C code needs a multiple of 8", sp)},
      .pc = image_.FunctionAt(caller) != nullptr ? caller : pc});
}

void CheckedRunner::OnReach(uint32_t pc, uint8_t tag) {
  if (tag == kFunction) return CheckAlignment(pc);
  // The instruction is reported again after the interrupt.
  if ((tag & kRepeat) != 0 && pc == injector_.repeat_pc() && injector_.Repeat()) return;
  if ((tag & kFunction) != 0) CheckAlignment(pc);
  if (const std::optional<TaskId> arriving = switch_check_.arriving();
      (tag & kSwitchReturn) != 0 && Fail(switch_check_.Leave(*machine_, step_))) {
    if (options_.timeline != nullptr) Log({TimelineEvent::Kind::kReturn, step_, *arriving});
    return;
  }
  if ((tag & kSwitchEntry) != 0) {
    const RegisterMask preserved = PreservedByCalls(Mailbox(last_task_).float_use);
    Watch(switch_check_.Enter(*machine_, preserved & ~traits_.reserved), kSwitchReturn);
  }
  if ((tag & kNamed) != 0 && probe_) probe_->OnReach(pc);
  if ((tag & kNamed) != 0 && pc == assertion_pc_) {
    Fail(AssertionFailure(image_, (machine_->Get(kLr) & ~1U) - 4,
                          "it called its assertion handler"));
  }
  if ((tag & kHandler) != 0) OnHandler(pc);
  if ((tag & kIdleLoop) != 0) OnIdleLoop();
  if ((tag & kStep) != 0) OnStep(pc == mark_pc_);
}

void CheckedRunner::OnInstruction(uint32_t pc) {
  if (options_.observer != nullptr) options_.observer->OnInstruction(pc);
  if (options_.on_instruction) options_.on_instruction(*machine_);
  if (options_.trace == nullptr) return;
  if (std::optional<Failure> stray = stacks_.Check()) {
    stray->pc = options_.trace->LastInstruction();
    Fail(std::move(stray));
  }
  options_.trace->Record(*machine_);
}

// A real kernel may poke its board now and then, for a watchdog or a trace pin.
bool CheckedRunner::OnUnmapped(const MemoryAccess& access) {
  const bool peripheral = access.address >= 0x40000000 && access.address < 0x60000000;
  if (traits_.reference || !peripheral) return false;
  if (peripherals_.size() < kMaxPeripherals) peripherals_.insert(access.address);
  return true;
}

void CheckedRunner::Log(TimelineEvent event) {
  if (options_.trace != nullptr && event.kind != TimelineEvent::Kind::kReturn) {
    const bool call = event.kind == TimelineEvent::Kind::kCall;
    options_.trace->Note(*machine_, call ? fmt::format("step {}, task {}: {}", event.step,
                                                       Index(event.task), event.text)
                                         : event.text);
  }
  if (options_.observer != nullptr) options_.observer->OnEvent(event);
  options_.timeline->push_back(std::move(event));
}

// The upper half of the counters is for what the oracle sees.
void CheckedRunner::Cover(uint32_t kind, uint32_t feature) {
  const size_t half = options_.coverage.size() / 2;
  if (half != 0)
    options_.coverage[half + ((feature * 4 + kind) * 0x9e3779b1 >> 12 & (half - 1))] = 1;
}

}  // namespace ctxfuzz
