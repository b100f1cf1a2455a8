#include "fuzz/kernel/search/session.h"

#include <fmt/format.h>

#include "base/interrupt.h"
#include "base/parallel.h"
#include "fuzz/kernel/search/evidence.h"
#include "fuzz/kernel/triage/describe.h"
#include "fuzz/kernel/triage/mutes.h"
#include "fuzz/kernel/triage/stored.h"
#include "fuzz/kernel/triage/straight_line.h"

namespace ctxfuzz {
namespace {

// One fault can show in several ways. Past this many, going on only lists more of them.
constexpr size_t kMostFindings = 8;

// A kernel that starts in one build was handed to us rightly.
bool FailsInEveryBuild(const std::vector<KernelBuild>& builds, const Sequence& sequence) {
  return std::ranges::all_of(builds, [&](const KernelBuild& build) {
    const Result<std::unique_ptr<Runner>> runner = build.Open();
    return !runner.ok() || (*runner)->Run(sequence).has_value();
  });
}

Status RunStraightLine(const KernelUnderTest& kernel, const std::vector<KernelBuild>& builds,
                       std::vector<BuildStats>& per_build, const SessionOptions& options,
                       std::map<std::string, uint64_t>& muted_hits, Report& report) {
  std::vector<std::optional<Result<std::optional<FailingRun>>>> results(builds.size());
  std::vector<RunCounts> counts(builds.size());
  ParallelFor(builds.size(), options.search.jobs, [&](size_t i) {
    // A build without samples has had no run that passed, which the ledger shows.
    if (per_build[i].samples.empty() || Interrupted()) return;
    results[i] = TryStraightLine(kernel, builds[i], per_build[i].samples, counts[i]);
  });
  for (size_t i = 0; i < builds.size() && !Interrupted(); ++i) {
    if (!results[i]) continue;
    per_build[i].counts += counts[i];
    AddCounts(report.stats, counts[i]);
    report.stats.measures["straight_line_operations"] += static_cast<double>(counts[i].operations);
    if (!results[i]->ok()) {
      report.ledger.Skip(builds[i].item(), results[i]->error().message);
      continue;
    }
    if (counts[i].unrepeatable != 0) {
      report.ledger.AddDoubt(fmt::format(
          "with {}, a sequence failed when it was compiled to direct calls together with others, "
          "but not on its own",
          builds[i].config.label));
    }
    const std::optional<FailingRun>& failing_run = **results[i];
    if (!failing_run || !report.findings.empty()) continue;
    ASSIGN_OR_RETURN(const Description description,
                     DescribeFailure(kernel, builds[i], *failing_run, true, false));
    const Words names = {description.finding.signature,
                         description.finding.extra.at(kSymptomField)};
    const auto muted = std::ranges::find_first_of(options.search.muted, names);
    if (muted != options.search.muted.end()) {
      ++muted_hits[*muted];
      if (*muted != names[0]) NoteSuccessors({{*muted, {names[0]}}}, report);
      continue;
    }
    ASSIGN_OR_RETURN(const FailingRun small, ShrinkStraightLine(kernel, builds[i], *failing_run));
    ASSIGN_OR_RETURN(
        report.findings.emplace_back(),
        ReportFailure(kernel, builds, builds[i], small, true, options.out, options.search.jobs));
  }
  return Ok();
}

}  // namespace

Status AddFinding(const KernelUnderTest& kernel, const std::vector<KernelBuild>& builds,
                  const KernelBuild& origin, const Sequence& sequence,
                  const SessionOptions& options, Report& report) {
  ASSIGN_OR_RETURN(Triage triage, Triage::Open(origin));
  const std::optional<Failure> failure = triage.Judge(sequence);
  if (!failure) {
    report.ledger.AddDoubt(fmt::format(
        "a sequence failed with {}, but not when it ran again from a fresh start. The code may "
        "write outside its own memory",
        origin.config.label));
    return Ok();
  }
  if (!failure->advice.empty() && FailsInEveryBuild(builds, sequence)) {
    Words lines = {fmt::format("{} ({}, {})", failure->title, origin.config.label,
                               origin.image->Where(failure->pc.value_or(0)))};
    Append(lines, failure->explanation);
    return Fail("{}.\n{}", Join(lines, ": "), failure->advice);
  }
  Words muted = options.search.muted;
  for (const Finding& known : report.findings) muted.push_back(known.signature);
  ASSIGN_OR_RETURN(const FailingRun shrunk,
                   Mutes(kernel, origin, muted).ShrinkPastMuted({sequence, *failure}));
  ASSIGN_OR_RETURN(const Finding finding, ReportFailure(kernel, builds, origin, shrunk, false,
                                                        options.out, options.search.jobs));
  report.Merge({.findings = {finding}});
  return Ok();
}

Result<std::vector<BuildStats>> FuzzBuilds(const KernelUnderTest& kernel,
                                           const std::vector<KernelBuild>& builds,
                                           const SessionOptions& options, Report& report,
                                           Progress& progress) {
  SearchOptions search = options.search;
  std::vector<BuildStats> per_build(builds.size());
  std::map<std::string, uint64_t> muted_hits;
  while (true) {
    const Stopwatch stopwatch;
    ASSIGN_OR_RETURN(SearchResult result, Search(kernel, builds, search, &progress));
    AddCounts(report.stats, result.counts);
    report.stats.measures["search_cpu_seconds"] += result.cpu_seconds;
    if (result.muted_hits != 0)
      report.stats.measures["muted_hits"] += static_cast<double>(result.muted_hits);
    for (Finding& finding : report.findings) {
      uint64_t& hits = finding.numbers.try_emplace("hits", 1).first->second;
      hits += result.hits_by_signature[finding.signature];
    }
    for (const auto& [signature, hits] : result.hits_by_signature) muted_hits[signature] += hits;
    NoteSuccessors(result.successors, report);
    for (size_t i = 0; i < builds.size(); ++i) per_build[i].Merge(std::move(result.per_build[i]));
    if (!result.hit) break;
    progress.Update("shrinking a failing sequence");
    const size_t known = report.findings.size();
    RETURN_IF_ERROR(AddFinding(kernel, builds, builds[result.hit->build], result.hit->sequence,
                               options, report));
    if (search.time) *search.time -= stopwatch.Elapsed();
    if (search.runs) *search.runs /= 2;
    if (!options.keep_going || report.findings.size() == known || known + 1 == kMostFindings ||
        search.time.value_or(Seconds(1)) <= Seconds(0) || search.runs == 0U) {
      if (options.keep_going && report.findings.size() == kMostFindings) {
        report.ledger.AddGap(fmt::format("the search stopped at {} findings", kMostFindings));
      }
      break;
    }
    search.muted.push_back(report.findings.back().signature);
    ++search.seed;
  }
  ASSIGN_OR_RETURN(const Guest guest, FindGuest(*builds[0].image, kernel.traits.preemptive));
  if (kernel.image || (options.straight_line && guest.binding.isolates_tasks != 0)) {
    report.ledger.AddGap(
        fmt::format("no sequence was compiled to direct calls, since {}",
                    kernel.image ? "the image is not built here" : "tasks are unprivileged"));
  } else if (guest.cores() > 1) {
    report.ledger.AddGap("no sequence was compiled to direct calls, since there are several cores");
  } else if (options.straight_line && report.findings.empty()) {
    progress.Update("compiling sequences to direct calls");
    RETURN_IF_ERROR(RunStraightLine(kernel, builds, per_build, options, muted_hits, report));
  } else if (!options.straight_line && !kernel.is_built_in()) {
    report.ledger.AddGap("no sequence was compiled to direct calls, as --no-straight-line asks");
  }
  for (const BuildStats& build_stats : per_build) {
    report.stats.measures["features"] += build_stats.features;
    report.stats.measures["new_features"] += build_stats.new_features;
  }
  RecordMutes(options.search.muted, muted_hits, report);
  RETURN_IF_ERROR(RecordSearch(kernel, builds, per_build, options, report));
  return per_build;
}

}  // namespace ctxfuzz
