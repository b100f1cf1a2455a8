#include "fuzz/kernel/sensitivity/kernel_sensitivity.h"

#include <nlohmann/json.hpp>

#include "base/interrupt.h"
#include "fuzz/kernel/search/kernel_coverage.h"
#include "fuzz/kernel/sensitivity/score.h"

namespace ctxfuzz {
namespace {

constexpr double kUnbrokenShare = 0.25;

Result<std::vector<Mutant>> EligibleMutants(const KernelBuild& build, const WholeKernel& whole,
                                            const SensitivityOptions& sensitivity, Report& report) {
  ASSIGN_OR_RETURN(std::vector<Mutant> mutants, FindMutants(build, whole));
  std::set<std::string> unknown = sensitivity.equivalent;
  for (const Mutant& mutant : mutants) unknown.erase(mutant.id);
  for (const std::string& id : unknown)
    report.notes.push_back(fmt::format("--equivalent lists {}, and there is no such mutant", id));
  const size_t left_out = std::erase_if(mutants, [&](const Mutant& mutant) {
    return !std::regex_search(mutant.id, sensitivity.only);
  });
  if (mutants.empty() && left_out != 0) {
    return Fail("--mutate matches none of the {}, whose ids are like FILE:FUNCTION:KIND:HASH",
                Plural(left_out, "mutant"));
  }
  return mutants;
}

// Leaves out those that there was no time for.
std::vector<JudgedMutant> JudgedMutants(const KernelBuild& build, const WholeKernel& whole,
                                        const std::vector<Mutant>& mutants,
                                        const std::vector<MutantOutcome>& outcomes,
                                        const SensitivityOptions& sensitivity, Report& report) {
  std::vector<JudgedMutant> judged;
  for (size_t i = 0; i < mutants.size(); ++i) {
    const Mutant& mutant = mutants[i];
    if (!outcomes[i].judged()) continue;
    const Image& image = *(mutant.linked ? build : whole.build).image;
    judged.push_back({mutant, outcomes[i], DescribeMutation(*build.target, image, mutant.mutation),
                      sensitivity.equivalent.contains(mutant.id)});
    if (judged.back().listed && outcomes[i].noticed()) {
      report.notes.push_back(fmt::format("--equivalent lists {}, but it was noticed ({})",
                                         mutant.id, outcomes[i].noticed_by));
    }
  }
  if (mutants.empty()) report.ledger.AddDoubt("no mutant was found in the kernel's code");
  if (judged.size() < mutants.size()) {
    report.ledger.AddDoubt(
        fmt::format("{} of {} were not tried, and are not in the score. Give more --time",
                    mutants.size() - judged.size(), Plural(mutants.size(), "mutant")));
  }
  return judged;
}

}  // namespace

Status MeasureKernelSensitivity(const KernelUnderTest& kernel,
                                const std::vector<KernelBuild>& builds,
                                const SessionOptions& options,
                                const SensitivityOptions& sensitivity, Report& report,
                                Progress& progress) {
  const KernelBuild& build = builds[0];
  if (builds.size() > 1) report.ledger.AddGap("mutants were made only of " + build.config.label);
  progress.Update("building the whole kernel");
  ASSIGN_OR_RETURN(const WholeKernel whole, BuildWholeKernel(kernel, *build.target, build.config,
                                                             options.search.jobs, report.ledger));
  ASSIGN_OR_RETURN(const std::vector<Mutant> eligible,
                   EligibleMutants(build, whole, sensitivity, report));
  const std::vector<Mutant> mutants =
      SampleMutants(eligible, sensitivity.mutants, sensitivity.sample_seed);

  ASSIGN_OR_RETURN(const TempDir scratch, TempDir::Create());
  SessionOptions unbroken = options;
  if (unbroken.search.corpus.empty()) unbroken.search.corpus = scratch.path();
  SearchOptions trials = unbroken.search;
  if (trials.time) {
    *unbroken.search.time *= kUnbrokenShare;
    *trials.time -= *unbroken.search.time;
  }
  ASSIGN_OR_RETURN(const std::vector<BuildStats> per_build,
                   FuzzBuilds(kernel, builds, unbroken, report, progress));
  if (!report.findings.empty() || !per_build[0].crash.empty() || per_build[0].mostly_muted ||
      per_build[0].counts.operations == 0 || Interrupted()) {
    report.ledger.AddGap(
        "no mutant was tried. A finding must be mended first, or named with --mute");
    report.ledger.AddDoubt("the search on the unbroken kernel ended early");
    return Ok();
  }
  ASSIGN_OR_RETURN(const LineCoverage lines, MeasureLineCoverage(builds, per_build));
  ASSIGN_OR_RETURN(const KernelCoverage coverage,
                   MeasureKernelCoverage(whole, lines, report.ledger));
  report.sections.push_back({"kernel_coverage", FormatJson(KernelCoverageToJson(coverage)),
                             FormatKernelCoverage(coverage)});

  ASSIGN_OR_RETURN(const std::vector<MutantOutcome> outcomes,
                   TryMutants(kernel, build, mutants, per_build[0].executed, trials, progress));
  if (Interrupted()) report.ledger.AddDoubt("the mutants did not get all of their budget");
  report.sections.push_back(DescribeScore(
      build, JudgedMutants(build, whole, mutants, outcomes, sensitivity, report), eligible.size()));
  for (const MutantOutcome& outcome : outcomes) {
    if (outcome.unbroken_fails)
      return AddFinding(kernel, builds, build, *outcome.unbroken_fails, options, report);
  }
  return Ok();
}

}  // namespace ctxfuzz
