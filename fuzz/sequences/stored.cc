#include "fuzz/sequences/stored.h"

#include <nlohmann/json.hpp>

#include "base/parallel.h"
#include "emu/unicorn_check.h"
#include "fuzz/sequences/blame.h"
#include "fuzz/sequences/describe.h"
#include "reports/stored_recipe.h"
#include "toolchain/screen.h"

namespace ctxfuzz {
namespace {

Result<Json> SubjectToJson(const Subject& subject, const Blame& blame, FindingFiles& files) {
  const KernelTraits& traits = subject.traits;
  Json json = {{"name", subject.name},
               {"preemptive", traits.preemptive},
               {"reference", traits.reference},
               {"preserve_fpscr", traits.preserve_fpscr},
               {"priority_bits", traits.priority_bits},
               {"abi_flags", subject.abi_flags},
               {"policy_name", traits.policy.name}};
  for (const auto& [field, value] : PolicyFields(traits.policy)) json["policy"][field] = value;
  for (const Hunk& hunk : subject.planted) {
    json["planted"].push_back(
        {{"file", hunk.file}, {"before", hunk.before}, {"after", hunk.after}});
  }
  if (traits.monitors) json["monitors"] = monitor::SetupToJson(*traits.monitors);
  if (subject.own.units.empty()) return json;
  std::vector<std::vector<Path>> dependencies;
  for (const Blame::Failing& failing : blame.failing) {
    std::ranges::copy(failing.build->artifact.dependencies, std::back_inserter(dependencies));
  }
  ASSIGN_OR_RETURN(json["recipe"], StoreRecipe(subject.own, dependencies, files));
  return json;
}

Result<Subject> SubjectFromJson(const Json& json) {
  Subject subject = {.name = JsonText(json, "name")};
  subject.traits = {
      .preemptive = JsonFlag(json, "preemptive"),
      .reference = JsonFlag(json, "reference"),
      .preserve_fpscr = JsonFlag(json, "preserve_fpscr"),
      .priority_bits = static_cast<int>(std::min<uint64_t>(JsonNumber(json, "priority_bits"), 8))};
  subject.abi_flags = JsonWords(json, "abi_flags");
  RETURN_IF_ERROR(ScreenFlags(subject.abi_flags));
  subject.traits.policy.name = JsonText(json, "policy_name");
  const Json& policy = JsonMember(json, "policy");
  for (const auto& [field, unused] : PolicyFields(Policy())) {
    const std::string value = JsonText(policy, field);
    if (!value.empty()) RETURN_IF_ERROR(SetPolicyField(subject.traits.policy, field, value));
  }
  if (const Json& monitors = JsonMember(json, "monitors"); !monitors.is_null()) {
    ASSIGN_OR_RETURN(subject.traits.monitors, monitor::SetupFromJson(monitors));
  }
  for (const Json& hunk : JsonMember(json, "planted")) {
    subject.planted.push_back(
        {JsonText(hunk, "file"), JsonWords(hunk, "before"), JsonWords(hunk, "after")});
  }
  return subject;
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

Result<Finding> ReportSighting(const Subject& subject, const std::vector<SubjectBuild>& builds,
                               const SubjectBuild& origin, const Sighting& sighting,
                               bool straight_line, const Path& out, int jobs) {
  ASSIGN_OR_RETURN(Description description,
                   DescribeSighting(subject, origin, sighting, straight_line, false));
  ASSIGN_OR_RETURN(const Blame blame,
                   AssignBlame(subject, builds, origin, sighting, straight_line, jobs));
  Finding& finding = description.finding;
  finding.scope = blame.scope;
  finding.caveat = blame.caveat;
  if (!blame.lines.empty()) finding.details.push_back({"builds", blame.lines});
  Json replay = {{"straight_line", straight_line}, {"origin", origin.config.label}};
  for (const Blame::Failing& failing : blame.failing) {
    finding.compilers.push_back(failing.build->config.label);
    replay["sequences"][failing.build->config.label] = ToHex(failing.sequence);
  }
  ASSIGN_OR_RETURN(replay["subject"], SubjectToJson(subject, blame, description.files));
  ASSIGN_OR_RETURN(description.files["image.elf"], ReadFile(origin.artifact.path));
  RETURN_IF_ERROR(SaveFinding(out, finding, subject.traits.reference ? "switch" : "kernel", replay,
                              description.files));
  return finding;
}

Result<Report> ReplaySequence(const StoredFinding& stored, const ReplayOptions& options) {
  RETURN_IF_ERROR(CheckUnicorn());
  const Json& replay = *stored.replay;
  Report report;
  ASSIGN_OR_RETURN(const Target* target, FindTarget(stored.finding.target));
  ASSIGN_OR_RETURN(Subject subject, SubjectFromJson(JsonMember(replay, "subject")));
  LoadedRecipe loaded;
  if (const Json& recipe = JsonMember(JsonMember(replay, "subject"), "recipe");
      !recipe.is_null() || !subject.traits.reference) {
    ASSIGN_OR_RETURN(loaded, LoadRecipe(stored.folder, recipe, options));
    subject.own = loaded.recipe;
    report.notes = loaded.notes;
  }
  // The build that it was found on goes first, so that a replay tells the same story.
  const std::string origin = JsonText(replay, "origin");
  Words labels = stored.finding.compilers;
  std::ranges::stable_partition(labels, [&](const std::string& label) { return label == origin; });
  ASSIGN_OR_RETURN(const std::vector<Config> configs, ReplayConfigs(labels, options, report.notes));
  std::vector<Placement> placements;
  for (const Config& config : configs) placements.emplace_back(target, config);
  Progress progress;
  ASSIGN_OR_RETURN(const std::vector<SubjectBuild> builds,
                   BuildAll(subject, placements, AvailableCores(), report, progress));

  const bool straight_line = JsonFlag(replay, "straight_line");
  const Json& sequences = JsonMember(replay, "sequences");
  RunCounts counts;
  for (const SubjectBuild& build : builds) {
    const std::string& label = sequences.contains(build.config.label) ? build.config.label : origin;
    if (!sequences.contains(label)) return Fail("the finding has no sequence");
    ASSIGN_OR_RETURN(Sequence sequence, FromHex(JsonText(sequences, label)));
    // A fault of booting needs no operation, but a run that checks none proves nothing.
    if (sequence.empty()) sequence = {{.kind = OpKind::kYield}};
    ASSIGN_OR_RETURN(const std::optional<Sighting> sighting,
                     Reproduce(subject, build, sequence, straight_line, counts));
    if (!sighting) continue;
    if (report.findings.empty()) {
      ASSIGN_OR_RETURN(const Description description,
                       DescribeSighting(subject, build, *sighting, straight_line, options.trace));
      report.findings.push_back(description.finding);
    }
    report.findings[0].compilers.push_back(build.config.label);
  }
  for (Finding& finding : report.findings) {
    finding.scope =
        fmt::format("{} of {}", finding.compilers.size(), Plural(builds.size(), "build"));
  }
  AddCounts(report.stats, counts);
  return report;
}

}  // namespace ctxfuzz
