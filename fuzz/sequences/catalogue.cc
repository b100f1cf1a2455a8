#include "fuzz/sequences/catalogue.h"

#include <algorithm>

#include "base/interrupt.h"
#include "base/parallel.h"
#include "fuzz/sequences/search.h"
#include "fuzz/sequences/stored.h"
#include "fuzz/sequences/straight_line.h"

namespace ctxfuzz {
namespace {

// Sequences to interpret first, for a fault that only their direct calls show.
constexpr uint64_t kStraightLineRuns = 2000;

Result<SubjectBuild> BuildFault(const Fault& fault) {
  ASSIGN_OR_RETURN(const Target* target, FindTarget(fault.target));
  ASSIGN_OR_RETURN(const Config config, ParseConfig(fault.cc));
  ASSIGN_OR_RETURN(const Subject subject, FaultSubject(fault));
  ASSIGN_OR_RETURN(SubjectBuild build, BuildSubject(subject, *target, config));
  if (build.image == nullptr) return Error{build.artifact.Reason()};
  return build;
}

Result<std::optional<Failure>> Hunt(const Fault& fault, const SubjectBuild& build,
                                    SearchOptions search, Stats& stats) {
  ASSIGN_OR_RETURN(const Subject subject, FaultSubject(fault));
  if (fault.straight_line) search.runs = kStraightLineRuns;
  ASSIGN_OR_RETURN(SearchResult result, Search(subject, {build}, search, nullptr));
  if (!result.yields[0].crash.empty()) return Fail("a worker died: {}", result.yields[0].crash);
  std::optional<Failure> failure;
  if (result.hit) {
    ASSIGN_OR_RETURN(Examiner examiner, Examiner::Open(build));
    failure = examiner.Judge(result.hit->sequence);
  } else if (fault.straight_line) {
    ASSIGN_OR_RETURN(const std::optional<Sighting> sighting,
                     TryStraightLine(subject, build, result.yields[0].samples, result.counts));
    if (sighting) failure = sighting->failure;
  }
  AddCounts(stats, result.counts);
  return failure;
}

}  // namespace

Result<std::vector<FaultTrial>> TryFaults(const std::vector<Fault>& faults,
                                          const CatalogueOptions& options, Stats& stats,
                                          Progress& progress) {
  using enum FaultTrial::Outcome;
  std::vector<std::optional<Result<SubjectBuild>>> builds(faults.size());
  ParallelFor(faults.size(), options.jobs, [&](size_t i) {
    progress.Update("building " + faults[i].name);
    builds[i] = BuildFault(faults[i]);
  });
  std::vector<FaultTrial> trials;
  for (size_t i = 0; i < faults.size() && !Interrupted(); ++i) {
    FaultTrial trial = {faults[i]};
    if (!builds[i]->ok()) trial = {faults[i], kSkipped, builds[i]->error().message};
    for (uint64_t seed = 0; seed < options.seeds && trial.outcome == kCaught; ++seed) {
      progress.Update(fmt::format("{} of {}: {}", i + 1, faults.size(), faults[i].name));
      const double before = CpuSeconds();
      ASSIGN_OR_RETURN(const std::optional<Failure> failure,
                       Hunt(faults[i], **builds[i],
                            {options.time, options.runs, options.first_seed + seed}, stats));
      trial.cpu_seconds.push_back(CpuSeconds() - before);
      trial.detail = failure ? fmt::format("{}: {}", KindName(failure->kind), failure->title) : "";
      if (!failure) trial.outcome = kMissed;
      if (failure && std::ranges::count(faults[i].kinds, failure->kind) == 0)
        trial.outcome = kWrongKind;
    }
    std::ranges::sort(trial.cpu_seconds);
    if (!Interrupted()) trials.push_back(std::move(trial));
  }
  return trials;
}

}  // namespace ctxfuzz
