#include "bench/compilers/worst.h"

#include <nlohmann/json.hpp>

#include "base/hash.h"
#include "base/interrupt.h"
#include "base/parallel.h"
#include "base/process.h"
#include "bench/compilers/scenarios.h"
#include "bench/compilers/worst_meter.h"
#include "emu/unicorn/self_check.h"
#include "fuzz/kernel/build/stored_kernel.h"
#include "fuzz/kernel/input/format1.h"
#include "fuzz/kernel/input/text.h"
#include "fuzz/kernel/triage/describe.h"
#include "fuzz/kernel/triage/stored.h"
#include "fuzz/kernel/triage/tuning.h"

namespace ctxfuzz::bench {
namespace {

constexpr uint64_t kRecordFormat = 1;
constexpr std::string_view kFileName = "worst.json";
constexpr std::string_view kCaveat =
    "These are lower bounds: the true worst case is at least as long.";

struct Record {
  uint64_t length = 0;
  Sequence sequence;
};

struct WorstCases {
  std::array<Record, kObjectives.size()> records;
  std::optional<Sequence> failing;
  std::string failure;
  RunCounts counts;
  uint64_t runs = 0;
};

// Mutates the sequences that hold a record, and those that added coverage.
class WorstCaseSearch {
 public:
  WorstCaseSearch(const KernelBuild& build, uint64_t seed) : build_(build), random_(seed) {}

  Result<WorstCases> Run(uint64_t runs, Seconds time) {
    const Stopwatch stopwatch;
    ASSIGN_OR_RETURN(meter_, WorstMeter::Open(build_, &coverage_));
    ASSIGN_OR_RETURN(const Mutator mutator, TuneMutator(build_));
    for (const Scenario& scenario : AllScenarios()) Try(Unrolled(scenario));
    for (uint64_t run = 0;
         run < runs && stopwatch.Elapsed() < time && !cases_.failing && !Interrupted(); ++run) {
      Sequence sequence =
          random_.Percent(70) ? random_.Pick(cases_.records).sequence : random_.Pick(pool_);
      random_.Percent(20) ? mutator.Retime(sequence, random_) : mutator.Mutate(sequence, random_);
      // A long loop is slow, and does nothing that a kernel's data could not hold without it.
      std::erase_if(sequence.steps, [](const Step& step) { return step.is_loop(); });
      Try(sequence);
    }
    for (size_t i = 0; i < kObjectives.size() && !cases_.failing; ++i) Shrink(i);
    cases_.counts = meter_->runner().counts();
    return cases_;
  }

 private:
  static Sequence Unrolled(const Scenario& scenario) {
    Sequence sequence;
    for (uint32_t step = 1; step <= scenario.setup.size() + scenario.lap.size(); ++step) {
      sequence.steps.push_back(scenario.StepAt(step)->op);
    }
    return sequence;
  }

  void Try(const Sequence& sequence) {
    if (cases_.failing) return;
    ++cases_.runs;
    const Result<Lengths> lengths = meter_->Run(sequence);
    if (!lengths.ok()) {
      cases_.failing = sequence;
      cases_.failure = lengths.error().message;
      return;
    }
    if (coverage_.KeepAll() != 0) pool_.push_back(sequence);
    // An equal takes over, which lets the search drift along a plateau.
    for (size_t i = 0; i < kObjectives.size(); ++i) {
      if ((*lengths)[i] >= cases_.records[i].length) cases_.records[i] = {(*lengths)[i], sequence};
    }
  }

  void Shrink(size_t objective) {
    const Record& record = cases_.records[objective];
    for (size_t i = record.sequence.steps.size(); i-- > 0 && !Interrupted();) {
      Sequence shorter = record.sequence;
      shorter.steps.erase(shorter.steps.begin() + static_cast<ptrdiff_t>(i));
      Sequence calmer = record.sequence;
      calmer.steps[i].interrupts = {};
      if (Keeps(objective, shorter)) continue;
      Keeps(objective, calmer);
      Sequence plainer = record.sequence;
      plainer.steps[i].depth = plainer.steps[i].mask = 0;
      Keeps(objective, plainer);
    }
  }

  bool Keeps(size_t objective, const Sequence& sequence) {
    const Result<Lengths> lengths = meter_->Run(sequence);
    if (!lengths.ok() && !cases_.failing) {
      cases_.failing = sequence;
      cases_.failure = lengths.error().message;
    }
    if (!lengths.ok() || (*lengths)[objective] < cases_.records[objective].length) return false;
    cases_.records[objective] = {(*lengths)[objective], sequence};
    return true;
  }

  const KernelBuild& build_;
  Random random_;
  std::unique_ptr<WorstMeter> meter_;
  Coverage coverage_;
  std::vector<Sequence> pool_;
  WorstCases cases_;
};

Result<Json> Save(const KernelUnderTest& kernel, const KernelBuild& build,
                  const Objective& objective, const Record& record, const Path& out) {
  const std::string target(build.target->name);
  const Path folder = out / "worst" /
                      fmt::format("{}-{}-{}", objective.name, target,
                                  HexHash(kernel.name + build.config.label).substr(0, 6));
  Json summary = {{"objective", objective.name},
                  {"target", target},
                  {"compiler", build.config.label},
                  {"instructions", record.length}};
  Json json = summary;
  json["format"] = kRecordFormat;
  json["sequence"] = FormatSequence(record.sequence);
  FindingFiles files;
  ASSIGN_OR_RETURN(json["subject"], StoreKernel(kernel, {&build}, files));
  for (const auto& [name, content] : files) RETURN_IF_ERROR(WriteFile(folder / name, content));
  RETURN_IF_ERROR(WriteFile(folder / kFileName, FormatJson(json)));
  summary["path"] = folder.string();
  summary["lower_bound"] = true;
  return summary;
}

Path FolderOf(const Path& path) {
  return path.filename() == kFileName ? path.parent_path() / "" : path;
}

// Adds what the sequence takes on `build` to the notes, or else how it fails to the findings.
Status ReplayOn(const KernelUnderTest& kernel, const KernelBuild& build, size_t objective,
                const Record& record, bool trace, Report& report) {
  ASSIGN_OR_RETURN(const std::unique_ptr<WorstMeter> meter, WorstMeter::Open(build));
  const Result<Lengths> lengths = meter->Run(record.sequence);
  AddCounts(report.stats, meter->runner().counts());
  report.ledger.Check(BuildItem(build.target->name, build.config.label));
  if (!lengths.ok()) {
    ASSIGN_OR_RETURN(Triage triage, Triage::Open(build));
    const std::optional<Failure> failure = triage.Judge(record.sequence);
    if (!failure) return lengths.error();
    ASSIGN_OR_RETURN(Description description,
                     DescribeFailure(kernel, build, {record.sequence, *failure}, false, trace));
    description.finding.compilers = {description.finding.scope = build.config.label};
    report.Merge({.findings = {description.finding}});
    return Ok();
  }
  report.stats.measures["worst_instructions"] = static_cast<double>((*lengths)[objective]);
  report.notes.push_back(fmt::format("{}: {} instructions with {} on {}; the record has {}",
                                     kObjectives[objective].title, (*lengths)[objective],
                                     build.config.label, build.target->name, record.length));
  if (const auto [first, last] = meter->masked_ends(); objective == 0) {
    report.notes.push_back(
        fmt::format("  from {} to {}", build.image->Where(first), build.image->Where(last)));
  }
  for (const std::string& line : DescribeSteps(meter->timeline(), trace ? SIZE_MAX : kStepsShown)) {
    report.notes.push_back("  " + line);
  }
  return Ok();
}

}  // namespace

Result<Json> SearchWorst(const KernelUnderTest& kernel, Measurement& measurement,
                         const SessionOptions& options, Report& report, Progress& progress) {
  const std::vector<KernelBuild>& builds = measurement.sound;
  const SearchOptions& search = options.search;
  report.ledger.Require({Topic::kSearch, "worst case"});
  const size_t rounds = (builds.size() + search.jobs - 1) / search.jobs;
  std::vector<Result<WorstCases>> results(builds.size(), Error{});
  ParallelFor(builds.size(), search.jobs, [&](size_t i) {
    progress.Update(
        fmt::format("searching build {} of {} for its worst case", i + 1, builds.size()));
    results[i] = WorstCaseSearch(builds[i], search.seed)
                     .Run((search.runs.value_or(UINT64_MAX) - 1) / builds.size() + 1,
                          search.time.value_or(Seconds::max()) / rounds);
  });
  Json records = Json::array();
  std::array<Words, kObjectives.size()> lines;
  size_t width = 0;
  for (const KernelBuild& build : builds) width = std::max(width, build.config.label.size());
  for (size_t i = 0; i < builds.size(); ++i) {
    ASSIGN_OR_RETURN(const WorstCases cases, results[i]);
    AddCounts(report.stats, cases.counts);
    report.ledger.Check({Topic::kSearch, "worst case"}, cases.runs);
    const std::string where =
        fmt::format("{} on {}", builds[i].config.label, builds[i].target->name);
    if (cases.failing) {
      // In case the failure does not repeat, and so makes no finding.
      report.ledger.AddDoubt(fmt::format("{} fails: {}", where, cases.failure));
      RETURN_IF_ERROR(AddFinding(kernel, builds, builds[i], *cases.failing, options, report));
      measurement.results.WithdrawScores({{.title = cases.failure,
                                           .target = std::string(builds[i].target->name),
                                           .compilers = {builds[i].config.label}}});
      continue;
    }
    for (size_t k = 0; k < kObjectives.size(); ++k) {
      const std::string row = fmt::format("  {:<10}  {:<{}}  {:>6}", builds[i].target->name,
                                          builds[i].config.label, width, cases.records[k].length);
      if (cases.records[k].length == 0) {
        lines[k].push_back(row + "  it never happened");
        report.ledger.AddGap(fmt::format("no worst case of {} for {}, since it never happened",
                                         kObjectives[k].name, where));
        continue;
      }
      ASSIGN_OR_RETURN(const Json record,
                       Save(kernel, builds[i], kObjectives[k], cases.records[k], options.out));
      records.push_back(record);
      lines[k].push_back(row + "  ctxfuzz replay " + QuoteWords({JsonText(record, "path")}));
    }
  }
  for (size_t k = 0; k < kObjectives.size(); ++k) {
    if (lines[k].empty()) continue;
    report.notes.push_back(fmt::format("longest found, in instructions: {}", kObjectives[k].title));
    Append(report.notes, lines[k]);
  }
  if (!records.empty()) report.notes.emplace_back(kCaveat);
  return records;
}

bool IsWorstRecord(const Path& path) { return Exists(FolderOf(path) / kFileName); }

Result<Report> ReplayWorst(const Path& path, const ReplayOptions& options) {
  RETURN_IF_ERROR(CheckUnicorn());
  const std::string file = FolderOf(path) / kFileName;
  ASSIGN_OR_RETURN(const std::string text, ReadFile(file));
  const Result<Json> json = ParseJson(text);
  if (!json.ok()) return Fail("'{}' is damaged: {}", file, json.error().message);
  if (const uint64_t format = JsonNumber(*json, "format"); format != kRecordFormat) {
    return Fail("'{}' has format {}, and this ctxfuzz reads format {}", file, format,
                kRecordFormat);
  }
  const auto objective =
      std::ranges::find(kObjectives, JsonText(*json, "objective"), &Objective::name);
  if (objective == kObjectives.end()) return Fail("'{}' is damaged: it names no objective", file);
  Record record = {JsonNumber(*json, "instructions")};
  ASSIGN_OR_RETURN(record.sequence, ParseStoredSequence(JsonText(*json, "sequence")));
  ASSIGN_OR_RETURN(const Target* target, FindTarget(JsonText(*json, "target")));
  ASSIGN_OR_RETURN(const LoadedKernel loaded,
                   LoadKernel(Absolute(file).parent_path(), JsonMember(*json, "subject"), options));
  Report report = {.notes = loaded.sources.notes};
  const Finding origin = {.target = std::string(target->name),
                          .compilers = {JsonText(*json, "compiler")}};
  ASSIGN_OR_RETURN(const std::vector<Config> configs,
                   ReplayConfigs(origin.compilers, origin, options, report));
  for (const Config& config : configs) {
    ASSIGN_OR_RETURN(const KernelBuild build, BuildKernel(loaded.kernel, *target, config));
    if (build.image == nullptr && configs.size() == 1) return NothingBuilds(build);
    if (build.image == nullptr) {
      report.ledger.Skip(BuildItem(target->name, config.label), build.artifact.Reason());
      continue;
    }
    RETURN_IF_ERROR(ReplayOn(loaded.kernel, build, objective - kObjectives.begin(), record,
                             options.trace, report));
  }
  return report;
}

}  // namespace ctxfuzz::bench
