#include "fuzz/kernel/triage/stored.h"

#include <nlohmann/json.hpp>

#include "base/parallel.h"
#include "emu/unicorn/self_check.h"
#include "fuzz/kernel/build/stored_kernel.h"
#include "fuzz/kernel/input/format1.h"
#include "fuzz/kernel/input/text.h"
#include "fuzz/kernel/triage/blame.h"
#include "fuzz/kernel/triage/describe.h"
#include "fuzz/kernel/triage/shrink.h"
#include "fuzz/kernel/triage/signature.h"

namespace ctxfuzz {
namespace {

// The one that a search would give the fault today.
Result<std::string> SignatureAfterShrinking(const KernelUnderTest& kernel, const KernelBuild& build,
                                            const FailingRun& failing_run) {
  ASSIGN_OR_RETURN(Triage triage, Triage::Open(build));
  const FailingRun shrunk = Shrink(triage, failing_run);
  ASSIGN_OR_RETURN(const Diagnosis diagnosis, Diagnose(triage, shrunk));
  return SignatureOf(kernel.name, *build.image, shrunk.failure, diagnosis);
}

}  // namespace

Result<Finding> ReportFailure(const KernelUnderTest& kernel, const std::vector<KernelBuild>& builds,
                              const KernelBuild& origin, const FailingRun& failing_run,
                              bool straight_line, const Path& out, int jobs) {
  ASSIGN_OR_RETURN(Description description,
                   DescribeFailure(kernel, origin, failing_run, straight_line, false));
  ASSIGN_OR_RETURN(const Blame blame,
                   AssignBlame(kernel, builds, origin, failing_run, straight_line, jobs));
  Finding& finding = description.finding;
  finding.scope = blame.scope;
  if (!blame.caveat.empty()) finding.caveat = blame.caveat;
  if (!blame.lines.empty()) finding.details.push_back({"builds", blame.lines});
  Json replay = {{"straight_line", straight_line}, {"origin", origin.config.label}};
  std::vector<const KernelBuild*> failing_builds;
  for (const Blame::Failing& failing : blame.failing) {
    failing_builds.push_back(failing.build);
    finding.compilers.push_back(failing.build->config.label);
    replay["sequences"][failing.build->config.label] = FormatSequence(failing.sequence);
  }
  ASSIGN_OR_RETURN(replay["subject"], StoreKernel(kernel, failing_builds, description.files));
  ASSIGN_OR_RETURN(description.files["image.elf"], ReadFile(origin.artifact.path));
  RETURN_IF_ERROR(SaveFinding(out, finding,
                              kernel.traits.reference || kernel.smp ? "switch" : "kernel", replay,
                              description.files));
  return finding;
}

Result<Report> ReplaySequence(const StoredFinding& stored, const ReplayOptions& options) {
  return ReplaySequenceFor(stored, options, nullptr);
}

Result<Report> ReplaySequenceFor(const StoredFinding& stored, const ReplayOptions& options,
                                 const std::function<Status(const Replayed&)>& use) {
  RETURN_IF_ERROR(CheckUnicorn());
  const Json& replay = *stored.replay;
  Report report;
  ASSIGN_OR_RETURN(const Target* target, FindTarget(stored.finding.target));
  ASSIGN_OR_RETURN(const LoadedKernel loaded,
                   LoadKernel(stored.folder, JsonMember(replay, "subject"), options));
  const KernelUnderTest& kernel = loaded.kernel;
  report.notes = loaded.sources.notes;
  // The build that it was found on goes first, so that a replay tells the same story.
  const std::string origin = JsonText(replay, "origin");
  Words labels = stored.finding.compilers;
  std::stable_partition(labels.begin(), labels.end(),
                        [&](const std::string& label) { return label == origin; });
  std::vector<Config> configs = {{.label = origin}};
  if (!kernel.image) {
    ASSIGN_OR_RETURN(configs, ReplayConfigs(labels, stored.finding, options, report));
  }
  std::vector<TargetConfig> choices;
  for (const Config& config : configs) {
    choices.emplace_back(target, config);
    report.ledger.Require(BuildItem(target->name, config.label));
  }
  Progress progress;
  ASSIGN_OR_RETURN(const std::vector<KernelBuild> builds,
                   BuildAll(kernel, choices, AvailableCores(), report, progress));

  const bool straight_line = JsonFlag(replay, "straight_line");
  const Json& sequences = JsonMember(replay, "sequences");
  for (const KernelBuild& build : builds) {
    RunCounts counts;
    const std::string& label = sequences.contains(build.config.label) ? build.config.label : origin;
    if (!sequences.contains(label)) return Fail("the finding has no sequence");
    ASSIGN_OR_RETURN(Sequence sequence, ParseStoredSequence(JsonText(sequences, label)));
    // A fault of booting needs no operation, but a run that checks none proves nothing.
    if (sequence.steps.empty()) sequence.steps = {{{Opcode::kYield}}};
    ASSIGN_OR_RETURN(const std::optional<FailingRun> failing_run,
                     Reproduce(kernel, build, sequence, straight_line, counts));
    AddCounts(report.stats, counts);
    RecordChecks(build.item(), counts, report.ledger);
    // The whole sequence was judged, even if it ends inside its only operation.
    if (counts.operations == 0 && counts.sequences != 0) report.ledger.Check(build.item());
    if (counts.abandoned != 0 && counts.abandoned == counts.sequences) {
      report.ledger.Skip(build.item(),
                         "too many states of the scheduler were possible to judge it");
    }
    if (!failing_run) continue;
    if (use) {
      RETURN_IF_ERROR(use({kernel, build, *failing_run, straight_line}));
      report.findings = {stored.finding};
      return report;
    }
    if (report.findings.empty()) {
      ASSIGN_OR_RETURN(Description description,
                       DescribeFailure(kernel, build, *failing_run, straight_line, options.trace));
      Finding& finding = description.finding;
      if (!stored.finding.extra.contains(kSymptomField)) {
        if (!straight_line) {
          ASSIGN_OR_RETURN(finding.signature, SignatureAfterShrinking(kernel, build, *failing_run));
        }
        report.notes.push_back(fmt::format("the signature of {} is now {}",
                                           stored.finding.signature, finding.signature));
      }
      report.findings.push_back(finding);
    }
    report.findings[0].compilers.push_back(build.config.label);
  }
  for (Finding& finding : report.findings) {
    finding.scope =
        fmt::format("{} of {}", finding.compilers.size(), Plural(builds.size(), "build"));
  }
  return report;
}

}  // namespace ctxfuzz
