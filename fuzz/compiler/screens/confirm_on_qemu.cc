#include "fuzz/compiler/screens/confirm_on_qemu.h"

#include <bit>

#include "emu/qemu/qemu.h"
#include "guest/programs/program.h"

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

bool Shows(const Violation& violation, const std::vector<RegisterFile>& probes) {
  const int index = std::countr_zero(violation.registers);
  std::vector<uint64_t> on_entry;
  for (const RegisterFile& file : probes) {
    const uint64_t value = file.values[index];
    if (violation.kind == Violation::Kind::kWildStack) {
      if (value - 1 - CF_RAM_BASE >= CF_RAM_SIZE) return true;
    } else if (violation.kind == Violation::Kind::kMisaligned) {
      if (value % 8 != 0) return true;
    } else if (file.values[kPc] == violation.function) {
      if ((file.values[kLr] & ~1U) == violation.return_address) on_entry.push_back(value);
    } else if (!on_entry.empty()) {
      if (value != on_entry.back()) return true;
      on_entry.pop_back();
    }
  }
  return false;
}

Result<bool> ShowsOnQemu(const Program& program, const SuspectBuild& suspect) {
  ASSIGN_OR_RETURN(const Artifact image, DemonstrationImage(program, suspect));
  const std::optional<Violation>& violation = suspect.failing.run.violation;
  std::vector<uint32_t> probes;
  if (violation && suspect.interrupt_at == 0) {
    probes = {violation->kind == Violation::Kind::kWildStack ? violation->pc : violation->function};
    if (violation->kind == Violation::Kind::kNotPreserved)
      probes.push_back(violation->return_address);
  }
  ASSIGN_OR_RETURN(const QemuRun run,
                   RunOnQemu(*program.target, image.path, TimeLimit(suspect), probes));
  if (!probes.empty()) return Shows(*violation, run.probes);
  return run.status != 0 || run.output != suspect.control->run.output;
}

}  // namespace

Result<Artifact> DemonstrationImage(const Program& program, const SuspectBuild& suspect) {
  const uint32_t address = suspect.interrupt_at;
  if (address == 0) return suspect.failing.build;
  const uint32_t thumb = suspect.failing.image->IsThumb(address) ? 1 : 0;
  return BuildProgram(program, suspect.failing.config, {.interrupt_at = address | thumb});
}

Result<std::optional<std::string>> ConfirmOnQemu(const Program& program, SuspectBuild& suspect) {
  const Trial& failing = suspect.failing;
  const Symptom symptom = suspect.failure.symptom;
  const auto unconfirmed = [&](std::string_view why) {
    suspect.caveats.push_back(fmt::format("not confirmed on QEMU, {}", why));
    return std::optional<std::string>();
  };
  if (program.on_qemu) return std::optional<std::string>();
  const bool wild =
      failing.run.violation && failing.run.violation->kind == Violation::Kind::kWildStack;
  if (symptom == Symptom::kInterrupt && !wild) {
    ASSIGN_OR_RETURN(suspect.interrupt_at, FindHarmfulInterrupt(program, failing));
  }
  if (symptom == Symptom::kVolatile) return unconfirmed("which does not count accesses");
  if (!FindProgram("qemu-system-arm"))
    return unconfirmed("which is not installed: apt install qemu-system-arm");

  const Trial& control = *suspect.control;
  ASSIGN_OR_RETURN(const QemuRun right,
                   RunOnQemu(*program.target, control.build.path, TimeLimit(suspect)));
  if (right.status != 0 || right.output != control.run.output)
    return unconfirmed("where the right build fails too");
  ASSIGN_OR_RETURN(const bool shows, ShowsOnQemu(program, suspect));
  if (shows) {
    suspect.evidence.emplace_back("QEMU shows it too");
    return std::optional<std::string>();
  }
  if (suspect.interrupt_at != 0)
    return unconfirmed("where only the instruction's first run is interrupted");
  if (failing.run.end == Execution::End::kFaulted) {
    return unconfirmed("whose board has more memory or instructions, and does not fault");
  }
  return std::optional<std::string>(fmt::format(
      "{} fails on Unicorn but not on QEMU, so an emulator is at fault", failing.config.label));
}

}  // namespace ctxfuzz::programs
