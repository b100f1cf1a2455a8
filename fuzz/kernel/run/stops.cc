#include "fuzz/kernel/run/stops.h"

#include <cstring>

#include "emu/endless_loop.h"
#include "guest/harness/ctxfuzz_cores.h"
#include "guest/harness/mailbox.h"
#include "oracle/kernel/stops.h"

namespace ctxfuzz {
namespace {

Failure FaultFailure(const Image& image, const Stop& stop, bool users_kernel) {
  if (users_kernel && stop.reason == StopReason::kBreakpoint) {
    return AssertionFailure(stop.pc, image.Where(stop.pc), "it hit a breakpoint instruction");
  }
  Failure failure = {
      .kind = stop.reason == StopReason::kStackLimit ? FindingKind::kStack : FindingKind::kFault,
      .rule = Describe({.reason = stop.reason, .detail = stop.detail}),
      .title = Describe(stop),
      .pc = stop.pc,
      .address = stop.address != 0 ? stop.address : stop.pc};
  if (stop.reason == StopReason::kDeniedRead || stop.reason == StopReason::kDeniedWrite)
    failure.explanation = {"that is " + NameAddress(image, stop.address)};
  const Symbol* function = image.FunctionAt(stop.pc);
  if (function != nullptr && function->weak && function->name.ends_with("_Handler") &&
      function->address == stop.pc) {
    failure.title = fmt::format("the image has no {}", function->name);
    if (users_kernel) failure.advice = "define it, or map the kernel's own name to it with -D";
  }
  return failure;
}

}  // namespace

std::string NameAddress(const Image& image, uint32_t address) {
  if (const uint32_t lock = (address - CF_SIO_SPINLOCK(0)) / 4; lock < CF_SPINLOCKS)
    return fmt::format("spin lock {}", lock);
  for (const Symbol& symbol : image.symbols()) {
    if (!symbol.is_object || !symbol.defined || address - symbol.address >= symbol.size) continue;
    const std::string name = symbol.name.substr(0, symbol.name.find('.'));
    return address == symbol.address ? name
                                     : fmt::format("{}+{:#x}", name, address - symbol.address);
  }
  const char* what = image.map().IsRam(address)              ? "word"
                     : address >> 20 == CF_SYSTEM_BASE >> 20 ? "system register"
                                                             : "peripheral register";
  return fmt::format("the {} at {:#010x}", what, address);
}

Failure FailureOfStop(RunContext& run, const Stop& stop) {
  const Image& image = run.image;
  if (stop.is_fault()) return FaultFailure(image, stop, !run.traits.reference);
  const bool masked = run.machine->InterruptsMasked();
  const bool asleep = stop.reason == StopReason::kAsleep;
  EndlessLoop loop = {.pc = stop.pc};
  // A cooperative port runs by blocks, which cannot be stepped.
  if (run.traits.preemptive) loop = FollowLoop(run.target, image, *run.machine);
  if (asleep && loop.polled.empty()) loop.pc = stop.pc;
  const Symbol* function = image.FunctionAt(loop.pc);
  Words polled;
  for (const uint32_t address : loop.polled) polled.push_back(NameAddress(image, address));
  return HangFailure({.pc = loop.pc,
                      .where = image.Where(loop.pc),
                      .function = function != nullptr ? function->name : "unknown code",
                      .polled = polled,
                      .sleeps = asleep || loop.sleeps,
                      .empty = loop.empty,
                      .masked = masked,
                      .started = run.started,
                      .users_kernel = !run.traits.reference});
}

Failure FailureOfStandstill(RunContext& run) {
  std::vector<StuckCore> stuck;
  std::optional<Failure> assertion;
  for (int i = 0; i < run.guest.cores(); ++i) {
    const auto core = static_cast<Core>(i);
    const CoreState& state = run.state.cores[i];
    if (state.activity != Activity::kWaiting) continue;
    run.machine->Visit(core, [&] {
      const uint32_t pc = run.machine->pc();
      stuck.push_back({core, run.state.oracle.running(core), pc, run.image.Where(pc),
                       run.image.FramesAt(pc).back().function, !state.spins});
      if (!state.spins) return;
      Failure alone = FailureOfStop(run, {StopReason::kBudget, pc});
      if (alone.kind != FindingKind::kHang) assertion = std::move(alone);
    });
  }
  return assertion ? *assertion : DeadlockFailure(stuck);
}

std::string DescribeStuckCode(const Target& target, const Image& image, Machine& machine,
                              const Stop& stop) {
  const auto place = [&](uint32_t pc) {
    const Symbol* function = image.FunctionAt(pc);
    return fmt::format("in {}, at {}", function != nullptr ? function->name : "unknown code",
                       image.Where(pc));
  };
  if (stop.is_fault()) return fmt::format("{}, {}.", Describe(stop), place(stop.pc));
  const uint32_t link = machine.Get(kLr) & ~1U;
  const EndlessLoop loop = FollowLoop(target, image, machine);
  Words polled;
  for (const uint32_t address : loop.polled) polled.push_back(NameAddress(image, address));
  const bool called =
      image.FunctionAt(link) != nullptr && image.FunctionAt(link) != image.FunctionAt(loop.pc);
  return fmt::format(
      "it {} {}{}.",
      polled.empty() ? "loops for ever" : "waits for a change of " + Join(polled, " or "),
      place(loop.pc), called ? ". The last call was made " + place(link - 2) : "");
}

void ExplainFailedStart(const RunContext& run, Failure& failure) {
  cf_first_task task{};
  std::memcpy(&task, run.memory.At(run.guest.first_task, sizeof task), sizeof task);
  if (task.mistake == CF_CREATE_FAILED || task.mistake == CF_START_RETURNED) {
    failure.rule = failure.title =
        task.mistake == CF_CREATE_FAILED ? "cf_create returned 0" : "cf_start returned";
    failure.explanation.clear();
    failure.advice =
        "The kernel never started its first task. cf_start must set it up, call "
        "cf_create_first_task and start the scheduler";
  }
  failure.caveat = fmt::format(
      "this is before the first task runs. {}, and the {} has the priority bits that the binding "
      "or "
      "--priority-bits gives it",
      run.traits.board ? "No peripheral is modelled" : "None of the board's start-up code has run",
      run.target.thumb_only() ? "NVIC" : "GIC");
}

}  // namespace ctxfuzz
