#include "fuzz/kernel/search/evidence.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/spelling.h"
#include "fuzz/kernel/search/kernel_coverage.h"
#include "fuzz/monitor/explain.h"
#include "oracle/monitor/vacuity.h"
#include "oracle/scheduler/scheduler.h"

namespace ctxfuzz {
namespace {

void PlanOperations(const KernelBuild& build, const Guest& guest, Ledger& ledger) {
  const bool preemptive = build.traits.preemptive;
  const auto plan = [&](const Item& item, bool offered) {
    if (offered) {
      ledger.Plan(item);
    } else {
      ledger.Skip(item, "the binding has no function for it");
    }
  };
  const FamilySet families = guest.families();
  for (const Operation& operation : kOperations) {
    if ((families & Bit(operation.family)) == 0) continue;
    if (!IsCheckedOn(guest.cores(), operation.code)) continue;
    const uint32_t function = guest.from_task[Index(operation.code)];
    // A core lacks the workloads that mean nothing on it.
    const bool applies = preemptive ? !operation.from_task.empty() &&
                                          operation.code != Opcode::kSwitchTo &&
                                          (!operation.workload || function != 0)
                                    : operation.weight.cooperative != 0;
    if (applies) plan(TaskOperationItem(operation), function != 0);
    if (!preemptive || operation.from_handler.empty()) continue;
    plan(HandlerOperationItem(operation), guest.OffersHandlers(operation.code));
  }
  if (!preemptive) return;
  if (guest.cores() > 1) {
    ledger.AddGap(
        "on several cores these are never called: the scheduler lock, thresholds, timers, pools, "
        "streams, aborts, joins, deletes, resets, and calls about time");
    return;
  }
  if (guest.Offers(Opcode::kTimerStart))
    ledger.Plan(HandlerOperationItem(OperationOf(Opcode::kTimerCallback)));
  if (guest.binding.sleeps != 0 || (families & Bit(ApiFamily::kTasks)) != 0)
    plan(HandlerOperationItem(OperationOf(Opcode::kSleep)), guest.binding.sleeps != 0);
  Words lacking;
  for (int family = 0; family < kFamilyCount; ++family) {
    if ((families >> family & 1) == 0) lacking.emplace_back(kFamilyNames[family]);
  }
  if (!lacking.empty())
    ledger.AddGap("the binding has no operation of these families: " + Join(lacking, ", "));
}

void PlanInterrupts(const KernelBuild& build, const Guest& guest, Ledger& ledger) {
  for (int line = 0; line < kLines; ++line) ledger.Plan(LineItem(line));
  TaskStateSet states = ReachableStates(*build.target, guest.uses_fpu && !build.traits.integer_only,
                                        guest.binding.max_call_priority != 0);
  if (guest.binding.isolates_tasks != 0)
    states = (states & ~Bit(TaskState::kExclusive)) | Bit(TaskState::kUnprivileged);
  for (int state = 0; state < kTaskStates; ++state) {
    if ((states >> state & 1) != 0) ledger.Plan(TaskStateItem(state));
  }
}

// What the description of a kernel, or the flags of a build, keep from being checked.
void AddGapsOfBuild(const KernelBuild& build, const Guest& guest, Ledger& ledger) {
  if (const RegisterMask reserved = build.traits.reserved; reserved != 0) {
    ledger.AddGap(
        fmt::format("{} is not compared, since the flags reserve it", ListRegisters(reserved)));
  }
  if (build.image->ExternalCFunctions().empty()) {
    ledger.AddGap(build.config.label +
                  " writes no debug information, so sp's alignment at calls was not checked");
  }
  if (!build.traits.preemptive) {
    if (guest.uses_fpu && !build.traits.preserve_fpscr) {
      ledger.AddGap("FPSCR's control bits are not compared without --preserve fpscr");
    }
    return;
  }
  const struct cf_binding& binding = guest.binding;
  if (binding.integer_only != 0 && build.target->has_fpu())
    ledger.AddGap("the kernel is built to keep no FP registers, so no task used the FPU");
  Words privileged;
  for (const Operation& operation : kOperations) {
    if (guest.Offers(operation.code) && guest.privileged_calls[Index(operation.code)])
      privileged.emplace_back(operation.name);
  }
  if (!privileged.empty())
    ledger.AddGap("these are no system calls, so a task was lent privilege for them: " +
                  Join(privileged, ", "));
  if (!build.traits.reference && !build.target->thumb_only()) {
    ledger.AddGap("the binding routes the tick, so the kernel's own timer was not checked");
  } else if (binding.application_starts_tick != 0 && !build.traits.reference) {
    ledger.AddGap("the application starts the tick, so ticks came whether or not SysTick ran");
  }
  if (guest.cores() > 1) {
    ledger.AddGap("memory is sequentially consistent, so a missing barrier goes unseen");
    ledger.AddGap("on several cores, turns among equals and the tick's wrap are not checked");
  } else if (!guest.tick_counter) {
    ledger.AddGap(
        "the tick count never wrapped, since " +
        (binding.tick_counter[0] == '\0'
             ? "the binding names no tick_counter"
             : fmt::format("the image has no counter named '{}'", &binding.tick_counter[0])));
  }
  Words lacking;
  if (!guest.Has(ObjectKind::kSemaphore, kBoundedSemaphore))
    lacking.emplace_back("semaphore that reaches its limit");
  if (!guest.Has(ObjectKind::kMutex, kRecursiveMutex)) lacking.emplace_back("recursive mutex");
  if (!guest.Has(ObjectKind::kMutex, kMutexWithoutInheritance))
    lacking.emplace_back("mutex without inheritance");
  if (!lacking.empty()) ledger.AddGap("the binding has no " + Join(lacking, ", no "));
  if (binding.slice_ticks >= kForever) {
    ledger.AddGap(fmt::format("time slices of {} ticks or more are not checked", kForever));
  }
}

void AddGapsOfSearch(const KernelUnderTest& kernel, const std::vector<BuildStats>& per_build,
                     Ledger& ledger) {
  RunCounts total;
  std::set<uint32_t> peripherals;
  for (const BuildStats& build_stats : per_build) {
    total += build_stats.counts;
    peripherals.insert(build_stats.peripherals.begin(), build_stats.peripherals.end());
    if (build_stats.mostly_muted)
      ledger.AddGap("a muted fault fails most sequences, so the search ended early");
    if (build_stats.corpus_damaged != 0)
      ledger.AddGap(fmt::format("{} of the corpus could not be read. --minimize names them",
                                Plural(build_stats.corpus_damaged, "file")));
    if (build_stats.corpus_unread)
      ledger.AddGap("the budget ended before all of the corpus had run");
  }
  if (total.abandoned != 0) {
    ledger.AddGap(fmt::format(
        "{} of {} were judged only in part, since more than {} states of the scheduler were "
        "possible",
        WithCommas(total.abandoned), Plural(total.sequences, "sequence"), Scheduler::kMaxStates));
  }
  if (total.unfollowed != 0) {
    ledger.AddGap(fmt::format(
        "after {} of {} the registers were not compared, since the task was not resumed by an "
        "exception return",
        WithCommas(total.unfollowed), Plural(total.interrupts, "interrupt")));
  }
  if (!peripherals.empty()) {
    ledger.AddGap(fmt::format(
        "peripherals are not modelled, so reads gave {} and writes were dropped at {:#010x}{}",
        kernel.image ? "what they did after booting" : "0", fmt::join(peripherals, ", "),
        peripherals.size() < kMaxPeripherals ? "" : " and others"));
  }
}

Result<KernelCoverage> CoverageOfWholeKernel(const KernelUnderTest& kernel,
                                             const KernelBuild& build, const LineCoverage& ran,
                                             int jobs, Ledger& ledger) {
  ASSIGN_OR_RETURN(const Config config, LeastOptimised(kernel, *build.target, build.config));
  ASSIGN_OR_RETURN(const WholeKernel whole,
                   BuildWholeKernel(kernel, *build.target, config, jobs, ledger));
  return MeasureKernelCoverage(whole, ran, ledger);
}

}  // namespace

Status RecordSearch(const KernelUnderTest& kernel, const std::vector<KernelBuild>& builds,
                    const std::vector<BuildStats>& per_build, const SessionOptions& options,
                    Report& report) {
  Ledger& ledger = report.ledger;
  std::vector<uint8_t> transitions;
  uint64_t operations = 0;
  for (size_t i = 0; i < builds.size(); ++i) {
    const KernelBuild& build = builds[i];
    ASSIGN_OR_RETURN(const Guest guest, FindGuest(*build.image, build.traits.preemptive));
    RecordChecks(build.item(), per_build[i].counts, ledger);
    if (ledger.policy.empty()) ledger.policy = build.traits.policy.name;
    PlanOperations(build, guest, ledger);
    if (guest.cores() > 1) report.stats.measures["cores"] = guest.cores();
    if (build.traits.preemptive) PlanInterrupts(build, guest, ledger);
    AddGapsOfBuild(build, guest, ledger);
    report.stats.counts["builds"] += per_build[i].counts.operations != 0;
    operations += per_build[i].counts.operations;
    AddMarks(transitions, per_build[i].transitions_taken);
    if (per_build[i].crash.empty()) continue;
    // The guest may have caused it, so it counts even for a build that the user did not name.
    ledger.Require(build.item());
    ledger.Skip(build.item(), "its worker died: " + per_build[i].crash);
  }
  AddGapsOfSearch(kernel, per_build, ledger);

  ASSIGN_OR_RETURN(const LineCoverage coverage, MeasureLineCoverage(builds, per_build));
  if (const CodeCoverage total = TotalOf(coverage); total.lines_run != 0) ledger.coverage = total;
  Json json = CoverageToJson(coverage);
  if (const auto& monitors = builds[0].traits.monitors) {
    transitions.resize(monitor::Monitor(monitors->models).transition_count());
    for (const monitor::Model& model : monitors->models) {
      ledger.Check({Topic::kMonitor, model.name}, operations);
    }
    if (report.findings.empty()) monitor::RecordVacuity(monitors->models, transitions, ledger);
    for (const Drawing& drawing : monitor::DrawRules(monitors->models, transitions)) {
      json["monitors"].push_back(DrawingToJson(drawing));
    }
  }
  if (options.coverage.empty()) return Ok();
  if (kernel.kernel_units != 0) {
    const Result<KernelCoverage> whole =
        CoverageOfWholeKernel(kernel, builds[0], coverage, options.search.jobs, ledger);
    if (whole.ok()) {
      json["kernel_coverage"] = KernelCoverageToJson(*whole);
    } else {
      ledger.AddGap("the coverage file has only the code that was linked: " +
                    whole.error().message);
    }
  }
  return WriteFile(options.coverage, FormatJson(json));
}

void RecordMutes(const Words& muted, const std::map<std::string, uint64_t>& hits, Report& report) {
  Words seen;
  for (const Finding& finding : report.findings) seen.push_back(finding.signature);
  for (const std::string& signature : muted) {
    const auto count = hits.find(signature);
    if (count != hits.end() && count->second != 0) {
      report.ledger.AddGap(fmt::format("{} ended early at the muted {}",
                                       Plural(count->second, "sequence"), signature));
      continue;
    }
    report.notes.push_back(
        fmt::format("--mute {} matched nothing{}", signature,
                    seen.empty() ? "" : ". The nearest signature is " + Nearest(signature, seen)));
  }
}

}  // namespace ctxfuzz
