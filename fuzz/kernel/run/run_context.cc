#include "fuzz/kernel/run/run_context.h"

#include <cstring>

#include "fuzz/kernel/run/boot.h"
#include "fuzz/monitor/reference_kernel.h"
#include "guest/harness/mailbox.h"

namespace ctxfuzz {
namespace {

TaskSet TaskIdsOf(const KernelTraits& traits) {
  if (!traits.reference && !traits.many_tasks) return (1U << CF_KERNEL_TASKS) - 1;
  return traits.preemptive ? 0x7fffffff : 0xffffffff;  // Id 31 is the idle task.
}

KernelContract ContractOf(const Target& target, const Image& image, const KernelTraits& traits,
                          const Guest& guest) {
  KernelContract contract = {
      .policy = traits.policy,
      .first_urgency = UrgencyOf(guest, Level(1)),
      .preemptive = traits.preemptive,
      .handlers_have_a_stack = target.thumb_only() || guest.binding.gic_distributor != 0,
      .reserved = traits.reserved,
      .limits = {.semaphore_limit = guest.binding.semaphore_limit,
                 .deletes_in_use = guest.binding.deletes_in_use,
                 .waiters_retry = traits.policy.hand_off != Policy::HandOff::kDirect,
                 .timer_task_sets_flags = guest.binding.timer_task_sets_flags != 0,
                 .byte_pool_waits = guest.binding.byte_pool_never_waits == 0,
                 .cores = static_cast<CoreSet>((1 << guest.cores()) - 1)},
      .stacks = StacksOf(traits, guest, image),
      .fp_on_request = guest.use_fpu != 0 || guest.binding.integer_only != 0};
  if (guest.binding.isolates_tasks != 0) contract.isolation = {guest.mailboxes, sizeof(cf_mailbox)};
  contract.policy.slice_ticks =
      guest.binding.slice_ticks < kForever ? guest.binding.slice_ticks : 0;
  contract.switches_in_calls = guest.scheduler.size != 0;
  contract.policy.cores = guest.cores();
  contract.policy.one_priority = guest.binding.one_priority != 0;
  contract.policy.unpreemptible_runs_alone = guest.binding.unpreemptible_runs_alone != 0;
  contract.policy.preempts = guest.binding.never_preempts == 0;
  if (guest.binding.message_overhead != 0)
    contract.policy.message_overhead = guest.binding.message_overhead;
  return contract;
}

}  // namespace

RunContext::RunContext(const Target& target, const Image& image, const KernelTraits& traits,
                       const Guest& guest, RunnerOptions options, std::unique_ptr<Machine> machine)
    : target(target),
      image(image),
      traits(traits),
      guest(guest),
      options(std::move(options)),
      machine(std::move(machine)),
      memory{guest.harness_base,
             {this->machine->Ram(guest.harness_base, CF_HARNESS_SIZE), CF_HARNESS_SIZE}},
      contract(ContractOf(target, image, traits, guest)),
      recorder(this->options, *this->machine),
      state{KernelOracle(contract)},
      planner(this->guest, state.oracle, TaskIdsOf(traits)) {
  state.cores.resize(guest.cores());
  if (traits.reference) contract.concrete = FindConcreteKernel(image, *this->machine);
  FillStack(contract.stacks.base, contract.stacks.end());
}

void RunContext::Watch(uint32_t address, WatchTag tag, bool on) {
  uint16_t& tags = tags_[address & ~1U];
  tags = on ? tags | tag : tags & ~tag;
  machine->Watch(address & ~1U, tags);
}

uint32_t RunContext::Watch(std::string_view symbol, WatchTag tag) {
  const Symbol* found = image.Find(symbol);
  if (found != nullptr) Watch(found->address, tag);
  return found != nullptr ? found->address : 0;
}

std::optional<Failure> RunContext::CheckStacks(TaskSet tasks) {
  std::optional<Failure> stray = state.oracle.stacks().CheckMemory(memory, tasks);
  stacks_spoilt |= stray.has_value();
  return stray;
}

void RunContext::FillStack(uint32_t begin, uint32_t end) {
  std::memset(machine->Ram(begin, end - begin), StackLayout::kPattern, end - begin);
}

bool RunContext::CheckIsolation(TaskId task) {
  return !Fail(
      state.oracle.OnOwnCode({task, machine->Privileged(), machine->UnprivilegedPermissions(),
                              machine->StackLimit(), machine->LastMpuWrite()}));
}

bool RunContext::Rest(TaskId task) {
  KernelOracle& oracle = state.oracle;
  const bool masked = task != kNoTask && traits.preemptive && machine->InterruptsMasked();
  if (Fail(oracle.OnRest({core(), task, masked})) || (options.careful && Fail(CheckStacks()))) {
    return false;
  }
  for (TaskSet rest = oracle.TakeFreed(task == kNoTask); rest != 0; rest &= rest - 1) {
    const auto [low, top] = oracle.stacks().extent(First(rest));
    FillStack(low, top);
  }
  recorder.CountWaived(oracle.TakeWaived());
  CoreState& own = core_state();
  if (own.fault && own.faulted == task) own.fault.reset();
  if (task != kNoTask) {
    recorder.counts.unfollowed += oracle.TakeUnfollowed(task);
    own.idle_rests = 0;
  }
  if (probe) probe->OnRest(oracle.scheduler().states());
  own.interrupts.ticks = own.interrupts.kernel_calls = own.interrupts.repeats = 0;
  own.interrupts.open_step.reset();
  own.idle_laps = 0;
  return true;
}

}  // namespace ctxfuzz
