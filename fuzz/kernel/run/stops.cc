#include "fuzz/kernel/run/stops.h"

namespace ctxfuzz {
namespace {

// "other_core_ready", "tasks+0x10", "the peripheral register at 0x40021000".
std::string NameAddress(const Image& image, uint32_t address) {
  for (const Symbol& symbol : image.symbols()) {
    if (!symbol.is_object || !symbol.defined || address - symbol.address >= symbol.size) continue;
    const std::string name = symbol.name.substr(0, symbol.name.find('.'));
    return address == symbol.address ? name
                                     : fmt::format("{}+{:#x}", name, address - symbol.address);
  }
  const char* what = address - CF_RAM_BASE < CF_RAM_SIZE ? "word"
                     : address >= CF_SYSTEM_BASE         ? "system register"
                                                         : "peripheral register";
  return fmt::format("the {} at {:#010x}", what, address);
}

}  // namespace

Failure AssertionFailure(const Image& image, uint32_t pc, std::string how) {
  return {.kind = FindingKind::kFault,
          .rule = "assertion at " + image.Where(pc),
          .title = "assertion failed at " + image.Where(pc),
          .explanation = {std::move(how)},
          .pc = pc,
          .address = pc};
}

Failure FaultFailure(const Image& image, const Stop& stop, bool users_kernel) {
  if (users_kernel && stop.reason == StopReason::kBreakpoint) {
    return AssertionFailure(image, stop.pc, "it hit a breakpoint instruction");
  }
  Failure failure = {
      .kind = stop.reason == StopReason::kStackLimit ? FindingKind::kStack : FindingKind::kFault,
      .rule = Describe({.reason = stop.reason, .detail = stop.detail}),
      .title = Describe(stop),
      .pc = stop.pc,
      .address = stop.address != 0 ? stop.address : stop.pc};
  const Symbol* function = image.FunctionAt(stop.pc);
  if (function != nullptr && function->weak && function->name.ends_with("_Handler") &&
      function->address == stop.pc) {
    failure.title = fmt::format("the image has no {}", function->name);
    if (users_kernel) failure.advice = "define it, or map the kernel's own name to it with -D";
  }
  return failure;
}

Failure HangFailure(const Image& image, const EndlessLoop& loop, const HangContext& context) {
  // The usual body of configASSERT and its kin.
  if (context.users_kernel && context.masked && loop.empty) {
    return AssertionFailure(image, loop.pc, "it loops for ever with interrupts masked");
  }
  const Symbol* function = image.FunctionAt(loop.pc);
  const std::string place = function != nullptr ? function->name : "unknown code";
  Failure failure = {
      .kind = FindingKind::kHang,
      .rule = "a call never ends",
      .title =
          context.started ? "the kernel never gets back to a task" : "the first task never starts",
      .explanation = {fmt::format("it {} in {}", loop.sleeps ? "sleeps" : "loops", place)},
      .pc = loop.pc};
  if (!loop.polled.empty() || loop.sleeps) {
    Words names;
    for (const uint32_t address : loop.polled) names.push_back(NameAddress(image, address));
    failure.title = fmt::format("the kernel waits for ever in {}", place);
    failure.explanation = {names.empty() ? "it sleeps, waiting for an interrupt"
                                         : "it waits for a change of " + Join(names, " or ")};
    if (!context.started && context.users_kernel) {
      failure.advice =
          "The kernel never started its first task. Nothing here plays a peripheral or another "
          "core, so leave that wait out of this build, or have cf_start set what it waits for";
    }
  }
  if (context.masked) failure.explanation[0] += ", with interrupts masked";
  return failure;
}

Failure StoppedTickFailure(bool ever_ran) {
  const std::string rule = ever_ran ? "the tick is stopped" : "the tick is never started";
  return {
      .kind = FindingKind::kHang,
      .rule = rule,
      .title = rule,
      .explanation = {"a task waits for a timeout and the kernel is idle, but SysTick cannot fire",
                      "it needs ENABLE and TICKINT in SYST_CSR, and a SYST_RVR above 0"},
      .caveat =
          "if the application starts the tick, or takes it from another timer, set "
          "application_starts_tick in cf_binding. For a built-in binding, give "
          "-D CF_APPLICATION_STARTS_TICK=1"};
}

}  // namespace ctxfuzz
