#include "fuzz/compiler/screens/confirm_on_qemu.h"

#include "emu/qemu/qemu.h"

namespace ctxfuzz::programs {
namespace {

// Far more than the control needs, even on a busy machine.
Seconds TimeLimit(const SuspectBuild& suspect) {
  return Seconds(3 + static_cast<double>(suspect.control->run.instructions) / 1e7);
}

// The shortest run of interrupts that does harm ends with the one that does it.
Result<uint32_t> FindHarmfulInterrupt(const Program& program, const Trial& trial) {
  ASSIGN_OR_RETURN(const Execution alone, RunAgain(program, trial, {.interrupts = 0}));
  uint32_t found = trial.run.last_interrupted;
  for (uint64_t harmless = 0, harmful = trial.run.interrupts; harmless + 1 < harmful;) {
    const uint64_t middle = (harmless + harmful) / 2;
    ASSIGN_OR_RETURN(const Execution run, RunAgain(program, trial, {.interrupts = middle}));
    const bool harms = run.violation || !SameResult(run, alone);
    if (harms) found = run.last_interrupted;
    (harms ? harmful : harmless) = middle;
  }
  return found;
}

Result<bool> ShowsOnQemu(const Program& program, const SuspectBuild& suspect) {
  ASSIGN_OR_RETURN(const Artifact image, DemonstrationImage(program, suspect));
  const std::optional<Violation>& violation = suspect.failing.run.violation;
  std::vector<uint32_t> probes;
  if (violation && suspect.interrupt_at == 0) probes = ProbesFor(*violation);
  ASSIGN_OR_RETURN(const QemuRun run,
                   RunOnQemu(*program.target, image.path, TimeLimit(suspect), probes));
  if (!probes.empty()) return ShowsViolation(*violation, run.probes);
  return run.status != 0 || run.output != suspect.control->run.output;
}

}  // namespace

Result<Artifact> DemonstrationImage(const Program& program, const SuspectBuild& suspect) {
  const uint32_t address = suspect.interrupt_at;
  if (address == 0) return suspect.failing.build;
  const uint32_t thumb = suspect.failing.image->IsThumb(address) ? 1 : 0;
  return BuildProgram(program, suspect.failing.config, {.interrupt_at = address | thumb});
}

Result<QemuOutcome> ConfirmOnQemu(const Program& program, SuspectBuild& suspect) {
  const Trial& failing = suspect.failing;
  const Symptom symptom = suspect.failure.symptom;
  if (program.on_qemu) return QemuOutcome::kNotTried;
  const bool wild =
      failing.run.violation && failing.run.violation->kind == Violation::Kind::kWildStack;
  if (symptom == Symptom::kInterrupt && !wild) {
    ASSIGN_OR_RETURN(suspect.interrupt_at, FindHarmfulInterrupt(program, failing));
  }
  if (symptom == Symptom::kVolatile) return QemuOutcome::kCannotCountAccesses;
  if (!FindProgram("qemu-system-arm")) return QemuOutcome::kNotInstalled;

  const Trial& control = *suspect.control;
  ASSIGN_OR_RETURN(const QemuRun right,
                   RunOnQemu(*program.target, control.build.path, TimeLimit(suspect)));
  if (right.status != 0 || right.output != control.run.output) return QemuOutcome::kControlFails;
  ASSIGN_OR_RETURN(const bool shows, ShowsOnQemu(program, suspect));
  if (shows) return QemuOutcome::kFailsToo;
  return suspect.interrupt_at != 0 ? QemuOutcome::kPassesWithOneInterrupt : QemuOutcome::kPasses;
}

}  // namespace ctxfuzz::programs
