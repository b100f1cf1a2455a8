#include "fuzz/sequences/session.h"

#include <fmt/format.h>

#include "base/interrupt.h"
#include "base/parallel.h"
#include "fuzz/sequences/corpus.h"
#include "fuzz/sequences/stored.h"
#include "fuzz/sequences/straight_line.h"

namespace ctxfuzz {
namespace {

// One fault can show in several ways. Past this many, going on only lists more of them.
constexpr size_t kMostFindings = 8;

void NoteYields(const std::vector<SubjectBuild>& builds, const std::vector<BuildYield>& yields,
                Report& report) {
  std::set<uint32_t> peripherals;
  bool buried = false;
  for (size_t i = 0; i < builds.size(); ++i) {
    report.stats.measures["features"] += yields[i].features;
    report.stats.measures["new_features"] += yields[i].new_features;
    report.stats.counts["builds"] += yields[i].operations != 0;
    report.ledger.Check(builds[i].item(), yields[i].operations);
    peripherals.insert(yields[i].peripherals.begin(), yields[i].peripherals.end());
    buried |= yields[i].buried;
    if (yields[i].crash.empty()) continue;
    report.ledger.Skip(builds[i].item(), "its worker died part way: " + yields[i].crash);
  }
  if (!peripherals.empty()) {
    report.notes.push_back(fmt::format(
        "the kernel touches peripherals that are not modelled. Reads gave 0 and writes were "
        "dropped: {:#010x}",
        fmt::join(peripherals, ", ")));
  }
  if (buried)
    report.notes.emplace_back("a known fault fails most sequences, so the search ended early");
}

void Merge(std::vector<BuildYield>& all, std::vector<BuildYield> more) {
  all.resize(more.size());
  for (size_t i = 0; i < all.size(); ++i) {
    more[i].operations += all[i].operations;
    more[i].features = std::max(more[i].features, all[i].features);
    more[i].new_features = std::max(more[i].new_features, all[i].new_features);
    more[i].executed.merge(all[i].executed);
    AddMarks(more[i].transitions_taken, all[i].transitions_taken);
    more[i].peripherals.merge(all[i].peripherals);
    if (more[i].crash.empty()) more[i].crash = all[i].crash;
    all[i] = std::move(more[i]);
  }
}

Status RunStraightLine(const Subject& subject, const std::vector<SubjectBuild>& builds,
                       const std::vector<BuildYield>& yields, const SessionOptions& options,
                       Report& report) {
  std::vector<std::optional<Result<std::optional<Sighting>>>> results(builds.size());
  std::vector<RunCounts> counts(builds.size());
  ParallelFor(builds.size(), options.search.jobs, [&](size_t i) {
    if (yields[i].samples.empty() || Interrupted()) return;
    results[i] = TryStraightLine(subject, builds[i], yields[i].samples, counts[i]);
  });
  for (size_t i = 0; i < builds.size() && !Interrupted(); ++i) {
    if (!results[i]) continue;
    AddCounts(report.stats, counts[i]);
    report.stats.measures["straight_line_operations"] += static_cast<double>(counts[i].operations);
    if (!results[i]->ok()) {
      report.ledger.Skip(builds[i].item(), results[i]->error().message);
    } else if (const std::optional<Sighting>& sighting = **results[i];
               sighting && report.findings.empty() &&
               !HasWord(options.search.muted, SignatureOf(subject, sighting->failure))) {
      ASSIGN_OR_RETURN(const Sighting small, ShrinkStraightLine(subject, builds[i], *sighting));
      ASSIGN_OR_RETURN(const Finding finding,
                       ReportSighting(subject, builds, builds[i], small, true, options.out,
                                      options.search.jobs));
      report.findings.push_back(finding);
    }
  }
  return Ok();
}

}  // namespace

Status AddFinding(const Subject& subject, const std::vector<SubjectBuild>& builds,
                  const SubjectBuild& origin, const Sequence& sequence,
                  const SessionOptions& options, Report& report) {
  ASSIGN_OR_RETURN(Examiner examiner, Examiner::Open(origin));
  const std::optional<Failure> failure = examiner.Judge(sequence);
  if (!failure) {
    report.ledger.AddDoubt(fmt::format(
        "a sequence failed with {}, but not when it ran again from a fresh start. The code may "
        "write outside its own memory",
        origin.config.label));
    return Ok();
  }
  if (!failure->advice.empty()) {
    return Fail("{} ({}, {}).\n{}", failure->title, origin.config.label,
                origin.image->Where(failure->pc.value_or(0)), failure->advice);
  }
  ASSIGN_OR_RETURN(const Finding finding,
                   ReportSighting(subject, builds, origin, examiner.Shrink({sequence, *failure}),
                                  false, options.out, options.search.jobs));
  report.Merge({.findings = {finding}});
  return Ok();
}

Status FuzzBuilds(const Subject& subject, const std::vector<SubjectBuild>& builds,
                  const SessionOptions& options, Report& report, Progress& progress) {
  SearchOptions search = options.search;
  std::vector<BuildYield> yields;
  while (true) {
    const Stopwatch stopwatch;
    ASSIGN_OR_RETURN(SearchResult result, Search(subject, builds, search, &progress));
    AddCounts(report.stats, result.counts);
    report.stats.measures["search_cpu_seconds"] += result.cpu_seconds;
    if (result.muted_hits != 0)
      report.stats.measures["muted_hits"] += static_cast<double>(result.muted_hits);
    for (Finding& finding : report.findings) {
      uint64_t& hits = finding.numbers.try_emplace("hits", 1).first->second;
      hits += result.hits_by_signature[finding.signature];
    }
    Merge(yields, std::move(result.yields));
    if (!result.hit) break;
    progress.Update("shrinking a failing sequence");
    const size_t known = report.findings.size();
    RETURN_IF_ERROR(AddFinding(subject, builds, builds[result.hit->build], result.hit->sequence,
                               options, report));
    if (search.time) *search.time -= stopwatch.Elapsed();
    if (search.runs) *search.runs /= 2;
    if (!options.keep_going || report.findings.size() == known || known + 1 == kMostFindings ||
        search.time.value_or(Seconds(1)) <= Seconds(0) || search.runs == 0U) {
      break;
    }
    search.muted.push_back(report.findings.back().signature);
    ++search.seed;
  }
  if (options.straight_line && report.findings.empty()) {
    progress.Update("compiling sequences to direct calls");
    RETURN_IF_ERROR(RunStraightLine(subject, builds, yields, options, report));
  }
  NoteYields(builds, yields, report);
  return options.coverage.empty() ? Ok() : WriteLineCoverage(builds, yields, options.coverage);
}

}  // namespace ctxfuzz
