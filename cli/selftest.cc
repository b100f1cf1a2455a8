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

// A miss is the harness's own finding. A fault that cannot be built leaves the question open.
int Print(const std::vector<FaultTrial>& trials, const std::vector<Fault>& wanted, Stats stats,
          bool as_json) {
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
  RETURN_IF_ERROR(CheckUnicorn());
  const CatalogueOptions options = {
      .first_seed = arguments.Number("--seed").value_or(1),
      .seeds = std::max<uint64_t>(arguments.Number("--seeds").value_or(1), 1),
      .time = arguments.runs ? arguments.time : arguments.time.value_or(kDefaultTimeEach),
      .runs = arguments.runs,
      .jobs = arguments.jobs};
  Stats stats;
  std::vector<FaultTrial> trials;
  {
    Progress progress;
    ASSIGN_OR_RETURN(trials, TryFaults(faults, options, stats, progress));
  }
  return Print(trials, faults, stats, arguments.json);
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
                      {"--list", kFlag, "", "Only say what each fault is"}},
          .run = Selftest};
}

}  // namespace ctxfuzz
