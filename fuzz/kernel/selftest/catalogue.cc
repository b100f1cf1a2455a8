#include "fuzz/kernel/selftest/catalogue.h"

#include <algorithm>

#include "base/interrupt.h"
#include "base/parallel.h"
#include "fuzz/kernel/prove/port_of_build.h"
#include "fuzz/kernel/prove/refute.h"
#include "fuzz/kernel/search/search.h"
#include "fuzz/kernel/triage/stored.h"
#include "fuzz/kernel/triage/straight_line.h"

namespace ctxfuzz {
namespace {

// Sequences to interpret first, for a fault that only their direct calls show.
constexpr uint64_t kStraightLineRuns = 2000;

Result<KernelBuild> BuildFault(const Fault& fault) {
  ASSIGN_OR_RETURN(const Target* target, FindTarget(fault.target));
  ASSIGN_OR_RETURN(const Config config, ParseConfig(fault.cc));
  ASSIGN_OR_RETURN(const KernelUnderTest kernel, KernelWithFault(fault));
  ASSIGN_OR_RETURN(KernelBuild build, BuildKernel(kernel, *target, config));
  if (build.image == nullptr) return Error{build.artifact.Reason()};
  return build;
}

Result<std::optional<FailingRun>> HuntByProof(const KernelUnderTest& kernel,
                                              const KernelBuild& build, Stats& stats) {
  ASSIGN_OR_RETURN(const proof::Port port, PortOfBuild(kernel, build, {}));
  ASSIGN_OR_RETURN(Triage triage, Triage::Open(build));
  for (const proof::Counterexample& example : proof::Prove(port, Interrupted).counterexamples) {
    ASSIGN_OR_RETURN(const std::optional<Sequence> sequence, Refute(build, example));
    const std::optional<Failure> failure = sequence ? triage.Judge(*sequence) : std::nullopt;
    if (!failure) continue;
    AddCounts(stats, triage.counts());
    return std::optional<FailingRun>({*sequence, *failure});
  }
  return std::optional<FailingRun>();
}

Result<std::optional<FailingRun>> Hunt(const Fault& fault, const KernelBuild& build,
                                       SearchOptions search, Stats& stats) {
  ASSIGN_OR_RETURN(const KernelUnderTest kernel, KernelWithFault(fault));
  if (fault.needs_proof) return HuntByProof(kernel, build, stats);
  if (fault.straight_line) search.runs = kStraightLineRuns;
  ASSIGN_OR_RETURN(SearchResult result, Search(kernel, {build}, search, nullptr));
  if (!result.per_build[0].crash.empty())
    return Fail("a worker died: {}", result.per_build[0].crash);
  std::optional<FailingRun> failing_run;
  if (result.hit) {
    ASSIGN_OR_RETURN(Triage triage, Triage::Open(build));
    const std::optional<Failure> failure = triage.Judge(result.hit->sequence);
    if (failure) failing_run = {result.hit->sequence, *failure};
  } else if (fault.straight_line) {
    ASSIGN_OR_RETURN(failing_run,
                     TryStraightLine(kernel, build, result.per_build[0].samples, result.counts));
  }
  AddCounts(stats, result.counts);
  return failing_run;
}

// A fault that only direct calls show gets no diagnosis, and is left out.
Status AddCauses(const KernelBuild& build, const FailingRun& failing_run, FaultTrial& trial) {
  ASSIGN_OR_RETURN(Triage triage, Triage::Open(build));
  if (!triage.Judge(failing_run.sequence)) return Ok();
  FaultCauses& causes = trial.causes;
  if (causes.trials.empty()) {
    ASSIGN_OR_RETURN(causes.patched, PatchedFunctions(trial.fault, *build.image));
  }
  ASSIGN_OR_RETURN(causes.trials.emplace_back(),
                   MeasureCauses(triage, failing_run, causes.patched));
  return Ok();
}

}  // namespace

Result<std::vector<FaultTrial>> TryFaults(const std::vector<Fault>& faults,
                                          const CatalogueOptions& options, Stats& stats,
                                          Progress& progress) {
  using enum FaultTrial::Outcome;
  std::vector<std::optional<Result<KernelBuild>>> builds(faults.size());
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
      ASSIGN_OR_RETURN(const std::optional<FailingRun> caught,
                       Hunt(faults[i], **builds[i],
                            {.time = options.time,
                             .runs = options.runs,
                             .seed = options.first_seed + seed,
                             .parts = options.parts},
                            stats));
      trial.cpu_seconds.push_back(CpuSeconds() - before);
      if (caught && options.causes) RETURN_IF_ERROR(AddCauses(**builds[i], *caught, trial));
      const Failure* failure = caught ? &caught->failure : nullptr;
      trial.detail =
          failure != nullptr ? fmt::format("{}: {}", KindName(failure->kind), failure->title) : "";
      if (failure == nullptr) trial.outcome = kMissed;
      if (failure != nullptr && std::ranges::count(faults[i].kinds, failure->kind) == 0)
        trial.outcome = kWrongKind;
    }
    std::ranges::sort(trial.cpu_seconds);
    if (!Interrupted()) trials.push_back(std::move(trial));
  }
  return trials;
}

}  // namespace ctxfuzz
