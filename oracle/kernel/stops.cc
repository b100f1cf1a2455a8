#include "oracle/kernel/stops.h"

#include <algorithm>

namespace ctxfuzz {

Failure AssertionFailure(uint32_t pc, const std::string& where, const std::string& how) {
  return {.kind = FindingKind::kFault,
          .rule = "assertion at " + where,
          .title = "assertion failed at " + where,
          .explanation = {how},
          .pc = pc,
          .address = pc};
}

Failure HangFailure(const Hang& hang) {
  // The usual body of configASSERT and its kin.
  if (hang.users_kernel && hang.masked && hang.empty) {
    return AssertionFailure(hang.pc, hang.where, "it loops for ever with interrupts masked");
  }
  Failure failure = {.kind = FindingKind::kHang,
                     .rule = "a call never ends",
                     .title = hang.started ? "the kernel never gets back to a task"
                                           : "the first task never starts",
                     .explanation = {"it loops in " + hang.function},
                     .pc = hang.pc};
  if (!hang.polled.empty() || hang.sleeps) {
    failure.title = "the kernel waits for ever in " + hang.function;
    failure.explanation = {hang.polled.empty()
                               ? "it sleeps, waiting for an interrupt"
                               : "it waits for a change of " + Join(hang.polled, " or ")};
    if (!hang.started && hang.users_kernel) {
      failure.advice =
          "The kernel never started its first task. Nothing here plays a peripheral or another "
          "core, so leave that wait out of this build, or have cf_start set what it waits for";
    }
  }
  if (hang.masked) failure.explanation[0] += ", with interrupts masked";
  return failure;
}

Failure DeadlockFailure(const std::vector<StuckCore>& cores) {
  Failure failure = {.kind = FindingKind::kHang,
                     .rule = kDeadlock,
                     .title = "deadlock: no core can go on",
                     .pc = cores[0].pc};
  for (const StuckCore& stuck : cores) {
    failure.explanation.push_back(
        fmt::format("core {}{} {} at {} in {}", Index(stuck.core),
                    stuck.task != kNoTask ? fmt::format(", with task {},", Index(stuck.task)) : "",
                    stuck.sleeps ? "sleeps" : "spins", stuck.where, stuck.function));
  }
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

Failure LiveDataBelowSp(const Failure& failure) {
  return {.kind = FindingKind::kStack,
          .rule = "live data below sp",
          .title = "code keeps live data below sp",
          .explanation = {"an interrupt may overwrite that memory, and when one did: " +
                          failure.title}};
}

void SuspectCopiesInFpu(Failure& failure) {
  const auto is_double = [](const RegisterChange& change) { return change.index >= kD0; };
  if (failure.changes.empty() || !std::ranges::all_of(failure.changes, is_double)) return;
  failure.caveat =
      "a handler, or a task with no FP context, may have used these registers without meaning to. "
      "Compilers copy with them, and so does newlib's memcpy, which is linked unless the firmware "
      "has "
      "its own or is compiled with -specs=nano.specs";
}

bool StrayWriteComesFirst(const std::optional<Failure>& other, bool careful) {
  return !other || (other->kind != FindingKind::kStack &&
                    !(careful && other->kind == FindingKind::kRegister));
}

}  // namespace ctxfuzz
