#include "fuzz/kernel/triage/blame.h"

#include "base/parallel.h"
#include "fuzz/kernel/triage/straight_line.h"

namespace ctxfuzz {
namespace {

struct Variation {
  std::string words;  // "without -flto"
  Config config;
};

// Each differs from `config` in one flag.
std::vector<Variation> Variations(const Target& target, const Config& config) {
  std::vector<Variation> variations;
  for (const std::string& flag : config.flags) {
    if (!flag.starts_with("-f") && !flag.starts_with("-m")) continue;
    Words others = config.flags;
    std::erase(others, flag);
    variations.push_back({"without " + flag, MakeConfig(config.compiler, others)});
  }
  Words additions = {LastFlag(config.flags, {"-O"}) == "-O0" ? "-O2" : "-O0"};
  if (FloatAbiOf(target, config.flags) != FloatAbi::kSoft)
    additions.emplace_back("-mfloat-abi=soft");
  if (additions[0] == "-O0") additions.emplace_back("-fno-strict-aliasing");
  for (const std::string& flag : additions)
    variations.push_back({"with " + flag, WithFlags(config, {flag})});
  return variations;
}

Result<Words> Cures(const KernelUnderTest& kernel, const Blame::Failing& failing,
                    bool straight_line, int jobs) {
  const Target& target = *failing.build->target;
  const std::vector<Variation> variations = Variations(target, failing.build->config);
  Words cures(variations.size());
  ParallelFor(variations.size(), jobs, [&](size_t i) {
    const Result<KernelBuild> build = BuildKernel(kernel, target, variations[i].config);
    if (!build.ok() || build->image == nullptr) return;
    RunCounts counts;
    const auto again = Reproduce(kernel, *build, failing.sequence, straight_line, counts);
    if (again.ok() && !*again) cures[i] = variations[i].words;
  });
  std::erase(cures, "");
  return cures;
}

}  // namespace

Result<std::optional<FailingRun>> Reproduce(const KernelUnderTest& kernel, const KernelBuild& build,
                                            const Sequence& sequence, bool straight_line,
                                            RunCounts& counts) {
  if (straight_line) return TryStraightLine(kernel, build, {sequence}, counts);
  ASSIGN_OR_RETURN(Triage triage, Triage::Open(build));
  Result<std::optional<FailingRun>> failing_run = triage.Reproduce(sequence);
  counts += triage.counts();
  return failing_run;
}

Result<Blame> AssignBlame(const KernelUnderTest& kernel, const std::vector<KernelBuild>& builds,
                          const KernelBuild& origin, const FailingRun& failing_run,
                          bool straight_line, int jobs) {
  std::vector<const KernelBuild*> peers;
  for (const KernelBuild& build : builds) {
    if (build.target == origin.target) peers.push_back(&build);
  }
  std::vector<std::optional<FailingRun>> outcomes(peers.size());
  Words errors(peers.size());
  ParallelFor(peers.size(), jobs, [&](size_t i) {
    RunCounts counts;
    const auto outcome = peers[i] == &origin ? std::optional(failing_run)
                                             : Reproduce(kernel, *peers[i], failing_run.sequence,
                                                         straight_line, counts);
    if (outcome.ok()) outcomes[i] = *outcome;
    if (!outcome.ok()) errors[i] = outcome.error().message;
  });
  Blame blame;
  Words others;
  for (size_t i = 0; i < peers.size(); ++i) {
    if (outcomes[i]) blame.failing.push_back({peers[i], outcomes[i]->sequence});
    const std::string& label = peers[i]->config.label;
    if (!errors[i].empty()) others.push_back(fmt::format("untried {}: {}", label, errors[i]));
    if (errors[i].empty() && !outcomes[i]) others.push_back("passes  " + label);
  }
  if (others.empty()) {
    blame.scope =
        peers.size() == 1 ? origin.config.label : fmt::format("all {} builds", peers.size());
    return blame;
  }
  blame.scope = fmt::format("{} of {} builds", blame.failing.size(), peers.size());
  for (const Blame::Failing& failing : blame.failing)
    blame.lines.push_back("fails   " + failing.build->config.label);
  Append(blame.lines, others);
  ASSIGN_OR_RETURN(const Words cures,
                   Cures(kernel, {&origin, failing_run.sequence}, straight_line, jobs));
  if (!cures.empty()) {
    blame.lines.push_back(fmt::format("{} passes {}", origin.config.label, Join(cures, ", or ")));
  }
  if (HasWord(cures, "with -fno-strict-aliasing")) {
    blame.caveat =
        "it goes away under -fno-strict-aliasing, as both aliasing faults in the source and real "
        "compiler bugs do";
  }
  return blame;
}

}  // namespace ctxfuzz
