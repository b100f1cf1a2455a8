#include "bench/compilers/measure.h"

#include <algorithm>
#include <atomic>

#include "base/interrupt.h"
#include "base/parallel.h"
#include "bench/compilers/meter.h"
#include "fuzz/kernel/input/first_sequences.h"
#include "fuzz/kernel/triage/stored.h"
#include "fuzz/kernel/triage/tuning.h"

namespace ctxfuzz::bench {
namespace {

// Random ones, always the same, which a build must pass before it is scored. Unlike the scenarios
// they use the FPU and every operation. They take some 50 ms.
constexpr int kScreeningSequences = 150;

class ScenarioMeter final : public Meter {
 public:
  explicit ScenarioMeter(const KernelBuild& build) : Meter(*build.target, *build.image) {}

  void Start(const Scenario& scenario) {
    Reset();
    scenario_ = &scenario;
  }

  void OnEvent(const TimelineEvent& event) override {
    if (event.kind == TimelineEvent::Kind::kReturn) Close();
    if (event.kind != TimelineEvent::Kind::kCall || scenario_ == nullptr) return;
    counted_ = scenario_->CountedAt(event.step);
    if (counted_ == ScenarioStep::Counted::kFromCall) Open();
  }

  void OnException(int exception, Origin origin) override {
    if (exception >= kSysTick && counted_ == ScenarioStep::Counted::kFromInterrupt) Open();
    Meter::OnException(exception, origin);
  }

 private:
  const Scenario* scenario_ = nullptr;
  ScenarioStep::Counted counted_ = ScenarioStep::Counted::kNo;
};

// An image of the kernel, or of a variant that some scenario needs.
struct Variant {
  KernelUnderTest kernel;
  KernelBuild build;
};

struct Outcome {
  Entry entry;
  KernelBuild build;
  RunCounts counts;
  std::optional<Variant> failing;
  Sequence sequence;    // That fails.
  std::string unbuilt;  // Why the cooperative variant does not build.
};

// What the optimiser made of a function, as in "f.constprop.0", goes with the function.
std::string SourceName(const Symbol& function) {
  return function.name.substr(0, function.name.find('.', 1));
}

std::map<std::string, uint32_t> FunctionBytes(const Image& image) {
  std::map<std::string, uint32_t> bytes;
  uint32_t end = 0;
  for (const Symbol& symbol : image.symbols()) {
    if (!symbol.is_function || symbol.address < end) continue;
    const Symbol& function = *image.FunctionAt(symbol.address);
    uint32_t size = symbol.size;
    // Assembly often gives no size.
    while (symbol.size == 0 && !image.Bytes(symbol.address + size, 2).empty() &&
           image.FunctionAt(symbol.address + size) == &function) {
      size += 2;
    }
    end = symbol.address + size;
    // The harness's defaults for handlers and system calls.
    const bool stand_in = function.weak && size <= 6 &&
                          (function.name.ends_with("_Handler") || function.name.starts_with('_'));
    if (IsUnderTest(function) && !stand_in) bytes[SourceName(function)] += size;
  }
  return bytes;
}

Score ScoreOf(const Scenario& scenario, const Tally& tally, const Target& target) {
  const double operations = Scenario::kCountedLaps * scenario.operations_per_lap;
  const auto each = [&](uint64_t count) { return static_cast<double>(count) / operations; };
  Score score = {scenario.name,
                 {{"instructions", each(tally.instructions)},
                  {"loads", each(tally.loads)},
                  {"stores", each(tally.stores)},
                  {"masked_instructions", tally.masked},
                  {"task_stack_bytes", tally.task_stack},
                  {"handler_stack_bytes", tally.handler_stack}}};
  if (TimingOf(target) != nullptr) score.figures["estimated_cycles"] = each(tally.cycles);
  std::map<std::string, uint64_t> by_name;
  for (const auto& [function, count] : tally.by_function) by_name[SourceName(*function)] += count;
  for (const auto& [name, count] : by_name) score.by_function[name] = each(count);
  return score;
}

class BuildMeasurer {
 public:
  BuildMeasurer(const KernelUnderTest& kernel, const TargetConfig& choice)
      : kernel_(kernel), target_(*choice.first), config_(choice.second) {}

  Result<Outcome> Run(const std::vector<const Scenario*>& scenarios) {
    outcome_.entry = {std::string(target_.name), config_.label};
    ASSIGN_OR_RETURN(const Variant* main, Prepare(kernel_));
    outcome_.build = main->build;
    if (main->build.image == nullptr) {
      outcome_.entry.failure = "does not build: " + main->build.artifact.Reason();
    }
    for (const Scenario* scenario : scenarios) {
      ASSIGN_OR_RETURN(outcome_.entry.scores.emplace_back(), MeasureScenario(*scenario));
    }
    if (outcome_.entry.failure.empty()) {
      AddFiguresOfBuild(main->build);
    } else {
      outcome_.entry.Fail(outcome_.entry.failure);
    }
    return std::move(outcome_);
  }

 private:
  // The reference kernel's cooperative switch is a port of its own.
  KernelUnderTest KernelFor(const Scenario& scenario) const {
    if (scenario.cooperative && kernel_.traits.reference && kernel_.own.units.empty() &&
        kernel_.planted.empty()) {
      return ReferenceKernel(false);
    }
    KernelUnderTest kernel = kernel_;
    kernel.traits.core_only = true;
    kernel.traits.many_tasks = !kernel.traits.reference && scenario.tasks > CF_KERNEL_TASKS;
    return kernel;
  }

  Result<const Variant*> Prepare(const KernelUnderTest& kernel) {
    const std::pair key(kernel.traits.preemptive, kernel.traits.many_tasks);
    if (variants_.contains(key)) return &variants_.at(key);
    ASSIGN_OR_RETURN(const KernelBuild build, BuildKernel(kernel, target_, config_));
    const Variant& variant = variants_.emplace(key, Variant{kernel, build}).first->second;
    if (build.image != nullptr && !kernel.traits.many_tasks) RETURN_IF_ERROR(Screen(variant));
    return &variant;
  }

  Status Screen(const Variant& variant) {
    std::vector<Sequence> sequences = SmokeSequences(variant.kernel.traits.preemptive);
    ASSIGN_OR_RETURN(const Mutator mutator, TuneMutator(variant.build));
    Random random(1);
    for (int i = 0; i < kScreeningSequences; ++i) sequences.push_back(mutator.Generate(random));
    ASSIGN_OR_RETURN(const std::unique_ptr<Runner> runner, variant.build.Open());
    for (const Sequence& sequence : sequences) {
      if (const std::optional<Failure> failure = runner->Run(sequence)) {
        Fails(variant, sequence, *failure);
        break;
      }
    }
    outcome_.counts += runner->counts();
    return Ok();
  }

  void Fails(const Variant& variant, const Sequence& sequence, const Failure& failure) {
    outcome_.entry.failure = "fails: " + failure.title;
    outcome_.failing = variant;
    outcome_.sequence = sequence;
  }

  Result<Score> MeasureScenario(const Scenario& scenario) {
    const auto unmeasured = [&](std::string why) {
      return Score{.scenario = scenario.name, .problem = std::move(why)};
    };
    if (!outcome_.entry.failure.empty()) return unmeasured("");
    if (!scenario.cooperative && !kernel_.traits.preemptive) {
      return unmeasured("the port is cooperative");
    }
    ASSIGN_OR_RETURN(const Variant* prepared, Prepare(KernelFor(scenario)));
    Variant variant = *prepared;
    if (variant.build.image == nullptr) {
      // A user's kernel may well be configured for fewer tasks.
      if (!variant.kernel.traits.many_tasks) outcome_.unbuilt = variant.build.artifact.Reason();
      return unmeasured(variant.build.artifact.Reason());
    }
    variant.kernel.traits.integer_only = variant.build.traits.integer_only = true;

    std::vector<TimelineEvent> timeline;
    ScenarioMeter meter(variant.build);
    ASSIGN_OR_RETURN(const std::unique_ptr<Runner> runner,
                     variant.build.Open({.timeline = &timeline, .observer = &meter}));
    if (std::string lack = scenario.Lacking(runner->guest()); !lack.empty())
      return unmeasured(lack);
    meter.Start(scenario);
    const std::optional<Failure> failure = runner->Run(scenario.ToSequence());
    outcome_.counts += runner->counts();
    if (failure && variant.kernel.traits.many_tasks) {
      return unmeasured(fmt::format("the kernel or its binding may have no room for {} tasks: {}",
                                    scenario.tasks, failure->title));
    }
    if (failure) Fails(variant, scenario.ToSequence(), *failure);
    if (const std::string departure = scenario.Departure(timeline); !departure.empty()) {
      return unmeasured("the kernel took another path: " + departure);
    }
    return ScoreOf(scenario, meter.tally(), target_);
  }

  void AddFiguresOfBuild(const KernelBuild& build) {
    Entry& entry = outcome_.entry;
    entry.function_bytes = FunctionBytes(*build.image);
    double code_bytes = 0;
    for (const auto& [name, bytes] : entry.function_bytes) code_bytes += bytes;
    for (Score& score : entry.scores) {
      if (!score.problem.empty()) continue;
      score.figures["code_bytes"] = code_bytes;
      score.figures["compile_seconds"] = build.artifact.cpu_seconds;
    }
  }

  const KernelUnderTest& kernel_;
  const Target& target_;
  const Config& config_;
  std::map<std::pair<bool, bool>, Variant> variants_;
  Outcome outcome_;
};

// A build that passed its checks but has no score was not benchmarked.
void RecordScores(const Entry& entry, Ledger& ledger) {
  const Item build = BuildItem(entry.target, entry.compiler);
  if (!entry.failure.empty()) {
    ledger.Check(build);
    // In case the failure does not repeat, and so makes no finding.
    ledger.AddDoubt(fmt::format("{} on {} {}", entry.compiler, entry.target, entry.failure));
    return;
  }
  for (const Score& score : entry.scores) {
    if (score.problem.empty()) {
      ledger.Check(build);
    } else {
      ledger.AddGap(fmt::format("scenario {} was not measured on {}: {}", score.scenario,
                                entry.target, score.problem));
    }
  }
  if (ledger.ChecksOf(build) == 0) ledger.Skip(build, "no scenario could be measured");
}

// One finding serves all the builds that fail on its sequence.
Status AddFindings(const std::vector<Outcome>& outcomes, const SessionOptions& options,
                   Report& report) {
  for (const Outcome& outcome : outcomes) {
    const auto covers = [&](const Finding& finding) {
      return finding.target == outcome.entry.target &&
             HasWord(finding.compilers, outcome.entry.compiler);
    };
    if (!outcome.failing || std::ranges::any_of(report.findings, covers)) continue;
    const auto& [kernel, origin] = *outcome.failing;
    std::vector<KernelBuild> builds;
    size_t own = 0;
    for (const Outcome& other : outcomes) {
      if (other.build.target != origin.target || other.build.image == nullptr) continue;
      if (&other == &outcome) own = builds.size();
      ASSIGN_OR_RETURN(builds.emplace_back(),
                       BuildKernel(kernel, *origin.target, other.build.config));
      if (builds.back().image == nullptr) builds.pop_back();
    }
    RETURN_IF_ERROR(AddFinding(kernel, builds, builds[own], outcome.sequence, options, report));
  }
  return Ok();
}

}  // namespace

Result<Measurement> Measure(const KernelUnderTest& kernel, const std::vector<TargetConfig>& choices,
                            const std::vector<const Scenario*>& scenarios,
                            const SessionOptions& options, Report& report, Progress& progress) {
  std::vector<Result<Outcome>> results(choices.size(), Error{"interrupted"});
  std::atomic<size_t> done = 0;
  ParallelFor(choices.size(), options.search.jobs, [&](size_t i) {
    progress.Update(fmt::format("measuring {} of {}", done + 1, choices.size()));
    if (!Interrupted()) results[i] = BuildMeasurer(kernel, choices[i]).Run(scenarios);
    ++done;
  });
  Measurement measurement = {
      {.kernel = kernel.traits.reference ? "the reference kernel" : kernel.name}};
  std::vector<Outcome> outcomes;
  for (Result<Outcome>& result : results) {
    ASSIGN_OR_RETURN(outcomes.emplace_back(), std::move(result));
    const Outcome& outcome = outcomes.back();
    const Entry& entry = measurement.results.entries.emplace_back(outcome.entry);
    AddCounts(report.stats, outcome.counts);
    if (outcome.build.image == nullptr) {
      report.ledger.Skip(BuildItem(entry.target, entry.compiler), outcome.build.artifact.Reason());
      continue;
    }
    ++report.stats.counts["builds"];
    RecordScores(entry, report.ledger);
    if (!outcome.unbuilt.empty())
      report.ledger.Skip(BuildItem(entry.target, entry.compiler), outcome.unbuilt);
    if (!outcome.failing) measurement.sound.push_back(outcome.build);
  }
  if (report.stats.counts["builds"] == 0) return NothingBuilds(outcomes[0].build);
  RETURN_IF_ERROR(AddFindings(outcomes, options, report));
  return measurement;
}

}  // namespace ctxfuzz::bench
