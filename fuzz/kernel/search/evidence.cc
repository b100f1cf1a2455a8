#include "fuzz/kernel/search/evidence.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/spelling.h"
#include "fuzz/kernel/search/line_coverage.h"
#include "oracle/monitor/vacuity.h"
#include "oracle/scheduler/scheduler.h"

namespace ctxfuzz {
namespace {

// By CallKind.
constexpr const char* kOperationNames[kCallKinds] = {"work",
                                                     "create",
                                                     "exit",
                                                     "yield",
                                                     "suspend",
                                                     "resume",
                                                     "set_priority",
                                                     "switch_to",
                                                     "delay",
                                                     "semaphore_take",
                                                     "semaphore_give",
                                                     "mutex_lock",
                                                     "mutex_unlock",
                                                     "scheduler_lock",
                                                     "scheduler_unlock",
                                                     "tick"};

// By the line, as mailbox.h numbers them.
constexpr const char* kLineNames[] = {"low", "high", "urgent", "tick"};

Item TaskOperation(int kind) { return {Topic::kOperation, kOperationNames[kind]}; }
Item HandlerOperation(int kind) {
  const bool tick = static_cast<CallKind>(kind) == CallKind::kTick;
  return {Topic::kOperation, kOperationNames[kind] + std::string(tick ? "" : "_from_isr")};
}
Item StateItem(int state) { return {Topic::kTaskState, std::string(kTaskStateNames[state])}; }

void PlanOperations(const KernelBuild& build, const Guest& guest, Ledger& ledger) {
  using enum CallKind;
  const auto plan = [&](const Item& item, uint32_t function) {
    if (function != 0) {
      ledger.Plan(item);
    } else if (!build.traits.reference) {
      ledger.Skip(item, "the binding has no function for it");
    }
  };
  for (int kind = 0; kind < kCallKinds; ++kind) {
    const auto call = static_cast<CallKind>(kind);
    const bool applies = build.traits.preemptive ? call != kSwitchTo : call != kWork;
    if (applies && call != kTick) plan(TaskOperation(kind), guest.from_task[kind]);
    if (build.traits.preemptive && (call == kGive || call == kResume)) {
      plan(HandlerOperation(kind), guest.from_handler[kind]);
    }
  }
}

void PlanInterrupts(const KernelBuild& build, const Guest& guest, Ledger& ledger) {
  ledger.Plan(HandlerOperation(static_cast<int>(CallKind::kTick)));
  for (const char* line : kLineNames) ledger.Plan({Topic::kInterrupt, line});
  const TaskStateSet states =
      ReachableStates(*build.target, guest.uses_fpu && !build.traits.integer_only,
                      guest.binding.max_call_priority != 0);
  for (int state = 0; state < kTaskStates; ++state) {
    if ((states >> state & 1) != 0) ledger.Plan(StateItem(state));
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
  if (binding.application_starts_tick != 0 && !build.traits.reference) {
    ledger.AddGap("the application starts the tick, so ticks came whether or not SysTick ran");
  }
  if (!guest.tick_counter) {
    ledger.AddGap(
        "the tick count never wrapped, since " +
        (binding.tick_counter[0] == '\0'
             ? "the binding names no tick_counter"
             : fmt::format("the image has no counter named '{}'", &binding.tick_counter[0])));
  }
  if (binding.slice_ticks >= kForever) {
    ledger.AddGap(fmt::format("time slices of {} ticks or more are not checked", kForever));
  }
}

void AddGapsOfSearch(const std::vector<BuildStats>& per_build, Ledger& ledger) {
  RunCounts total;
  std::set<uint32_t> peripherals;
  for (const BuildStats& build_stats : per_build) {
    total += build_stats.counts;
    peripherals.insert(build_stats.peripherals.begin(), build_stats.peripherals.end());
    if (build_stats.mostly_muted)
      ledger.AddGap("a muted fault fails most sequences, so the search ended early");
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
        "peripherals are not modelled, so reads gave 0 and writes were dropped at {:#010x}{}",
        fmt::join(peripherals, ", "), peripherals.size() < kMaxPeripherals ? "" : " and others"));
  }
}

}  // namespace

void AddCounts(Stats& stats, const RunCounts& counts) {
  stats.operations += counts.operations;
  stats.switches += counts.switches;
  stats.counts["sequences"] += counts.sequences;
  if (counts.interrupts != 0) stats.counts["interrupts"] += counts.interrupts;
  stats.measures["instructions"] += static_cast<double>(counts.instructions);
  stats.measures["abandoned_sequences"] += static_cast<double>(counts.abandoned);
}

void RecordChecks(const KernelBuild& build, const RunCounts& counts, Ledger& ledger) {
  const auto check = [&](const Item& item, uint64_t times) {
    if (times != 0) ledger.Check(item, times);
  };
  ledger.Check(build.item(), counts.operations);
  // Without a single call that came back, nothing that handlers did was judged.
  if (counts.operations == 0) return;
  for (int kind = 0; kind < kCallKinds; ++kind) {
    check(TaskOperation(kind), counts.task_calls[kind]);
    check(HandlerOperation(kind), counts.handler_calls[kind]);
  }
  for (size_t line = 0; line < counts.lines.size(); ++line) {
    check({Topic::kInterrupt, kLineNames[line]}, counts.lines[line]);
  }
  for (int state = 0; state < kTaskStates; ++state) check(StateItem(state), counts.states[state]);
  if (ledger.policy.empty()) ledger.policy = build.traits.policy.name;
}

Status RecordSearch(const std::vector<KernelBuild>& builds,
                    const std::vector<BuildStats>& per_build, const Path& coverage_file,
                    Report& report) {
  Ledger& ledger = report.ledger;
  std::vector<uint8_t> transitions;
  uint64_t operations = 0;
  for (size_t i = 0; i < builds.size(); ++i) {
    const KernelBuild& build = builds[i];
    ASSIGN_OR_RETURN(const Guest guest, FindGuest(*build.image, build.traits.preemptive));
    RecordChecks(build, per_build[i].counts, ledger);
    PlanOperations(build, guest, ledger);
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
  AddGapsOfSearch(per_build, ledger);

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
  return coverage_file.empty() ? Ok() : WriteFile(coverage_file, FormatJson(json));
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
