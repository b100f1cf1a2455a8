#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "emu/unicorn/self_check.h"
#include "fuzz/kernel/selftest/catalogue.h"
#include "reports/json.h"

namespace ctxfuzz {
namespace {

constexpr Seconds kDefaultTimeEach{30};
constexpr const char* kOutcomes[] = {"caught", "missed", "wrong-kind", "skipped"};

double Median(const std::vector<double>& sorted) {
  return sorted.empty() ? 0 : sorted[sorted.size() / 2];
}
double Worst(const std::vector<double>& sorted) { return sorted.empty() ? 0 : sorted.back(); }

Result<std::vector<Fault>> ChooseFaults(const Words& names) {
  if (names.empty()) return AllFaults();
  std::vector<Fault> faults;
  for (const std::string& name : names) {
    ASSIGN_OR_RETURN(faults.emplace_back(), FindFault(name));
  }
  return faults;
}

double Share(size_t part, size_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

// Adds to `json`, and returns the same for people.
std::string SumTimes(const std::vector<FaultTrial>& trials, bool deep, Json& json) {
  std::vector<double> times;
  size_t tried = 0;
  size_t caught = 0;
  for (const FaultTrial& trial : trials) {
    if (trial.fault.deep != deep) continue;
    ++tried;
    caught += trial.outcome == FaultTrial::Outcome::kCaught ? 1 : 0;
    std::ranges::copy(trial.cpu_seconds, std::back_inserter(times));
  }
  if (tried == 0) return "";
  std::ranges::sort(times);
  json["totals"][deep ? "deep" : "other"] = {{"faults", tried},
                                             {"caught", caught},
                                             {"median_cpu_seconds", Median(times)},
                                             {"worst_cpu_seconds", Worst(times)}};
  return fmt::format("  {} faults: {} of {}, searched for a median of {:.2f}s, at worst {:.2f}s\n",
                     deep ? "deep" : "other", caught, tried, Median(times), Worst(times));
}

// Likewise.
std::string ListCauses(const std::vector<FaultTrial>& trials, Json& json) {
  std::string table = fmt::format("\n{:<32} {:<14} {:<10} {:>7}  {}\n", "fault", "steps", "rank",
                                  "worst", "signatures");
  std::vector<FaultCauses> all;
  for (size_t i = 0; i < trials.size(); ++i) {
    const FaultCauses& causes = all.emplace_back(trials[i].causes);
    if (causes.trials.empty()) continue;
    const std::set<std::string> signatures = causes.Signatures();
    Json& fault = json["faults"][i];
    fault["patched"] = causes.patched;
    fault["signatures"] = signatures;
    Words steps;
    Words ranks;
    for (const CauseTrial& trial : causes.trials) {
      fault["seeds"].push_back({{"steps", trial.steps},
                                {"sequence", trial.sequence},
                                {"causes", trial.causes},
                                {"patch_runs", trial.patch_runs},
                                {"rank", trial.rank},
                                {"signature", trial.signature},
                                {"cpu_seconds", trial.cpu_seconds}});
      steps.push_back(std::to_string(trial.steps));
      ranks.push_back(!trial.patch_runs ? "." : trial.rank == 0 ? "-" : std::to_string(trial.rank));
    }
    table += fmt::format("{:<32} {:<14} {:<10} {:>6.2f}s  {}\n", trials[i].fault.name,
                         Join(steps, " "), Join(ranks, " "), SumCauses({causes}).worst_cpu_seconds,
                         Join({signatures.begin(), signatures.end()}, " "));
  }
  const CauseTotals totals = SumCauses(all);
  json["totals"]["causes"] = {{"faults", totals.faults},
                              {"mean_signatures", Share(totals.signatures, totals.faults)},
                              {"pairs", totals.pairs},
                              {"colliding_share", Share(totals.colliding, totals.pairs)},
                              {"ranked", totals.ranked},
                              {"first_three_share", Share(totals.in_first_three, totals.ranked)},
                              {"worst_cpu_seconds", totals.worst_cpu_seconds}};
  return table +
         fmt::format(
             "\nthe patched function is among the first three causes in {} of {} ({:.0f}%)\n"
             "{:.2f} signatures a fault. {} of {} pairs of one kind share one ({:.1f}%)\n"
             "CPU time to shrink and find causes: at worst {:.2f}s\n",
             totals.in_first_three, totals.ranked,
             100 * Share(totals.in_first_three, totals.ranked),
             Share(totals.signatures, totals.faults), totals.colliding, totals.pairs,
             100 * Share(totals.colliding, totals.pairs), totals.worst_cpu_seconds);
}

Result<SearchParts> PartsWithout(const Words& names) {
  SearchParts parts;
  Words known;
  for (const auto& [name, part] : kSearchParts) known.emplace_back(name);
  for (const std::string& name : names) {
    const auto* part =
        std::ranges::find(kSearchParts, name, [](const auto& row) { return row.first; });
    if (part == std::end(kSearchParts)) {
      return Fail("--without: the search has no part `{}`. Its parts are: {}", name,
                  Join(known, ", "));
    }
    parts.*part->second = false;
  }
  return parts;
}

// A miss is the harness's own finding. A fault that cannot be built leaves the question open.
int Print(const std::vector<FaultTrial>& trials, const std::vector<Fault>& wanted, Stats stats,
          bool as_json, bool with_causes) {
  using enum FaultTrial::Outcome;
  stats.cpu_seconds = CpuSeconds();
  Report report = {.stats = stats};
  for (const Fault& fault : wanted) report.ledger.Require({Topic::kFault, fault.name});
  bool missed = false;
  for (const FaultTrial& trial : trials) {
    const Item item = {Topic::kFault, trial.fault.name};
    report.ledger.Check(item, trial.cpu_seconds.size());
    if (trial.outcome == kSkipped) report.ledger.Skip(item, trial.detail);
    missed |= trial.outcome == kMissed || trial.outcome == kWrongKind;
  }
  const Verdict verdict = report.ledger.Decide(missed);
  Json json = *ParseJson(FormatReportAsJson(report));
  std::string table = fmt::format("{:<32} {:<11} {:<10} {:>7} {:>7}  {}\n", "fault", "target",
                                  "outcome", "median", "worst", "reported as");
  std::vector<double> times;
  for (const FaultTrial& trial : trials) {
    const char* outcome = kOutcomes[static_cast<int>(trial.outcome)];
    json["faults"].push_back({{"name", trial.fault.name},
                              {"target", trial.fault.target},
                              {"deep", trial.fault.deep},
                              {"outcome", outcome},
                              {"detail", trial.detail},
                              {"cpu_seconds", trial.cpu_seconds}});
    table += fmt::format("{:<32} {:<11} {:<10} {:>6.2f}s {:>6.2f}s  {}\n", trial.fault.name,
                         trial.fault.target, outcome, Median(trial.cpu_seconds),
                         Worst(trial.cpu_seconds), trial.detail);
    if (trial.outcome == kCaught) std::ranges::copy(trial.cpu_seconds, std::back_inserter(times));
  }
  std::ranges::sort(times);
  const size_t caught = std::ranges::count(trials, kCaught, &FaultTrial::outcome);
  json["verdict"] = VerdictName(verdict);
  table += fmt::format("\ncaught {} of {}. CPU time to catch: median {:.2f}s, worst {:.2f}s\n",
                       caught, wanted.size(), Median(times), Worst(times));
  for (const bool deep : {false, true}) table += SumTimes(trials, deep, json);
  if (with_causes) table += ListCauses(trials, json);
  fmt::print("{}", as_json ? FormatJson(json) : Printable(table));
  return static_cast<int>(verdict);
}

Result<int> Selftest(const Arguments& arguments) {
  ASSIGN_OR_RETURN(std::vector<Fault> faults, ChooseFaults(arguments.List("--fault")));
  if (arguments.Has("--deep"))
    std::erase_if(faults, [](const Fault& fault) { return !fault.deep; });
  if (faults.empty()) return Fail("none of those faults is deep");
  if (arguments.Has("--list")) {
    for (const Fault& fault : faults)
      fmt::print("{:<32} {}\n", Printable(fault.name), Printable(fault.description));
    return 0;
  }
  ASSIGN_OR_RETURN(const SearchParts parts, PartsWithout(arguments.List("--without")));
  RETURN_IF_ERROR(CheckUnicorn());
  const CatalogueOptions options = {
      .first_seed = arguments.Number("--seed").value_or(1),
      .seeds = std::max<uint64_t>(arguments.Number("--seeds").value_or(1), 1),
      .time = arguments.runs ? arguments.time : arguments.time.value_or(kDefaultTimeEach),
      .runs = arguments.runs,
      .jobs = arguments.jobs,
      .causes = arguments.Has("--causes"),
      .parts = parts};
  Stats stats;
  std::vector<FaultTrial> trials;
  {
    Progress progress;
    ASSIGN_OR_RETURN(trials, TryFaults(faults, options, stats, progress));
  }
  return Print(trials, faults, stats, arguments.json, options.causes);
}

}  // namespace

Command SelftestCommand() {
  using enum Option::Kind;
  return {.name = "selftest",
          .summary = "Plant each fault of the catalogue, and show how soon it is caught",
          .examples = {"ctxfuzz selftest --seeds 5", "ctxfuzz selftest --fault no-clrex"},
          .common = kBudgetOptions | kJobsOption | kJsonOption,
          .options = {{"--fault", kList, "NAME", "Only this one, or the one in this file"},
                      {"--deep", kFlag, "", "Only those that need a rare state"},
                      {"--seeds", kNumber, "N", "How many seeds to try for each. Default: 1"},
                      {"--causes", kFlag, "", "Also measure shrinking, causes and signatures"},
                      {"--without", kList, "PART",
                       "Switch this part of the search off, to measure its worth"},
                      {"--list", kFlag, "", "Only say what each fault is"}},
          .run = Selftest};
}

}  // namespace ctxfuzz
