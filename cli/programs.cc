#include "cli/commands.h"
#include "fuzz/compiler/generators/csmith.h"
#include "fuzz/compiler/generators/frames/fuzz.h"
#include "fuzz/compiler/generators/tasks.h"
#include "toolchain/matrix.h"

namespace ctxfuzz {
namespace {

using programs::FuzzOptions;
using programs::ProgramCounts;

constexpr Seconds kDefaultTime{60};
constexpr uint64_t kDefaultBuilds = 6;
// Many of Csmith's programs never end, but seldom this many in a row.
constexpr uint64_t kMaxExtraPrograms = 8;
// A compiler that works refuses few programs, so this many more are enough to tell.
constexpr uint64_t kMaxExtraRefusals = 2;

struct Generator {
  const char* name;
  Result<Report> (*fuzz)(const FuzzOptions&, ProgramCounts&, Progress&);
  bool needs_csmith;
  bool runs_on_qemu;
  uint64_t share;  // Of the budget, when several run.
};

constexpr Generator kGenerators[] = {
    {"frames", programs::frames::Fuzz, false, true, 3},
    {"csmith", programs::FuzzWithCsmith, true, false, 2},
    {"tasks", programs::FuzzWithTasks, true, false, 1},
};

std::vector<const Target*> TargetsFor(const Generator& generator,
                                      std::vector<const Target*> targets) {
  if (!generator.runs_on_qemu)
    std::erase_if(targets, [](const Target* target) { return !target->runs_on_unicorn(); });
  return targets;
}

Result<std::vector<Generator>> ChooseGenerators(const Arguments& arguments, Ledger& ledger) {
  const Status csmith = programs::FindCsmith();
  const Words wanted = arguments.Has("--port") ? Words{"tasks"} : arguments.List("--generator");
  for (const std::string& name : arguments.List("--generator")) {
    if (!HasWord(wanted, name)) return Fail("--port runs only the generator tasks, not {}", name);
  }
  std::vector<Generator> chosen;
  for (const Generator& generator : kGenerators) {
    if (!wanted.empty() && !HasWord(wanted, generator.name)) continue;
    const Item item = {Topic::kGenerator, generator.name};
    wanted.empty() ? ledger.Plan(item) : ledger.Require(item);
    if (TargetsFor(generator, arguments.targets).size() != arguments.targets.size()) {
      if (!wanted.empty())
        return Fail(
            "{} needs Unicorn, which has no cortex-m55. Only `ctxfuzz check` and --generator "
            "frames run it, on QEMU",
            generator.name);
      ledger.Skip(item, "it does not run on cortex-m55");
      if (TargetsFor(generator, arguments.targets).empty()) continue;
    }
    if (!generator.needs_csmith || csmith.ok()) {
      chosen.push_back(generator);
    } else if (!wanted.empty()) {
      return csmith.error();
    } else {
      ledger.Skip(item, "Csmith is missing: apt install csmith libcsmith-dev");
    }
  }
  return chosen;
}

Result<FuzzOptions> ReadFuzzOptions(const Arguments& arguments, Ledger& ledger) {
  FuzzOptions options = {.builds = arguments.builds.value_or(kDefaultBuilds),
                         .seed = arguments.seed,
                         .jobs = arguments.jobs,
                         .out = arguments.out};
  options.targets = arguments.targets;
  for (const std::string& file : arguments.List("--port")) options.port.emplace_back(file);
  // The user's own flags or port may suit only some cores.
  if (!arguments.Has("--target") && arguments.cc.empty() && options.port.empty()) {
    options.targets.clear();
    for (const Target& target : AllTargets()) {
      if (target.runs_on_unicorn() || FindProgram("qemu-system-arm")) {
        options.targets.push_back(&target);
        ledger.Plan({Topic::kTarget, std::string(target.name)});
      } else {
        ledger.Skip({Topic::kTarget, std::string(target.name)},
                    "QEMU is missing: apt install qemu-system-arm");
      }
    }
  }
  ASSIGN_OR_RETURN(options.configs, ChooseConfigs(*options.targets[0], arguments.cc, {}, 1, 0));
  if (arguments.cc.empty()) options.configs.clear();
  return options;
}

// A generator that takes part in this run.
struct GeneratorRun {
  Generator generator;
  ProgramCounts counts;
  uint64_t extra_programs = 0;

  Status Run(const FuzzOptions& options, Report& report) {
    Progress progress;
    ASSIGN_OR_RETURN(const Report part, generator.fuzz(options, counts, progress));
    report.Merge(part);
    return Ok();
  }

  // Runs single programs until `item` has checked one.
  Status Reach(const Item& item, FuzzOptions options, Report& report) {
    options.time.reset();
    options.runs = 1;
    const uint64_t seed = options.seed;
    for (uint64_t i = 0; !Interrupted() && report.findings.empty(); ++i) {
      const LedgerEntry entry = counts.EntryOf(item);
      if (entry.checks != 0) break;
      if (!entry.skipped.empty() && i >= kMaxExtraRefusals) break;
      if (i == kMaxExtraPrograms) {
        report.ledger.Skip(item, "none of its programs could be judged");
        break;
      }
      options.seed = seed + ++extra_programs;
      RETURN_IF_ERROR(Run(options, report));
    }
    return Ok();
  }
};

// `options` leads only to `item`. The first generator runs on each target that any does.
Status ReachBuildOrTarget(const Item& item, const FuzzOptions& options,
                          std::vector<GeneratorRun>& started, Report& report) {
  bool tried = false;
  for (GeneratorRun& run : started) {
    const LedgerEntry entry = run.counts.EntryOf(item);
    tried = tried || entry.checks != 0 || !entry.skipped.empty();
    if (!entry.skipped.empty()) RETURN_IF_ERROR(run.Reach(item, options, report));
  }
  return tried ? Ok() : started[0].Reach(item, options, report);
}

// Programs go to builds at random, so a small budget can miss one that the user named.
Status ReachAllThatWasNamed(const Arguments& arguments, const FuzzOptions& options,
                            std::vector<GeneratorRun>& started, Report& report) {
  for (const Target* target : options.targets) {
    FuzzOptions one = options;
    one.targets = {target};
    for (const Config& config : options.configs) {
      one.configs = {config};
      RETURN_IF_ERROR(
          ReachBuildOrTarget(BuildItem(target->name, config.label), one, started, report));
    }
    if (options.configs.empty() && arguments.Has("--target")) {
      RETURN_IF_ERROR(
          ReachBuildOrTarget({Topic::kTarget, std::string(target->name)}, one, started, report));
    }
  }
  if (!arguments.Has("--generator") && !arguments.Has("--port")) return Ok();
  for (GeneratorRun& run : started) {
    FuzzOptions own = options;
    own.targets = TargetsFor(run.generator, options.targets);
    RETURN_IF_ERROR(run.Reach({Topic::kGenerator, run.generator.name}, own, report));
  }
  return Ok();
}

Result<int> Programs(const Arguments& arguments) {
  Report report = {.notes = {fmt::format("seed {}", arguments.seed)}};
  ASSIGN_OR_RETURN(const std::vector<Generator> generators,
                   ChooseGenerators(arguments, report.ledger));
  ASSIGN_OR_RETURN(FuzzOptions options, ReadFuzzOptions(arguments, report.ledger));
  uint64_t shares = 0;
  for (const Generator& generator : generators) shares += generator.share;
  const std::optional<Seconds> time =
      arguments.runs ? arguments.time : arguments.time.value_or(kDefaultTime);
  uint64_t runs = arguments.runs.value_or(0);
  const Stopwatch stopwatch;
  const std::vector<const Target*> targets = options.targets;
  std::vector<GeneratorRun> started;
  for (const Generator& generator : generators) {
    options.targets = TargetsFor(generator, targets);
    if (time) options.time = (*time - stopwatch.Elapsed()) * generator.share / shares;
    if (arguments.runs) options.runs = runs - runs / shares * (shares - generator.share);
    runs -= options.runs.value_or(0);
    shares -= generator.share;
    options.stopwatch = {};
    started.push_back({generator, ProgramCounts(generator.name)});
    RETURN_IF_ERROR(started.back().Run(options, report));
  }
  options.targets = targets;
  RETURN_IF_ERROR(ReachAllThatWasNamed(arguments, options, started, report));
  for (const GeneratorRun& run : started) run.counts.WriteTo(report.ledger);
  report.stats.measures["child_cpu_seconds"] = ChildCpuSeconds();
  return Finish(report, arguments);
}

}  // namespace

Command ProgramsCommand() {
  Words names;
  for (const Generator& generator : kGenerators) names.emplace_back(generator.name);
  return {
      .name = "programs",
      .summary =
          "Generate programs and look for compiler bugs. Without --target or --cc, on every core",
      .examples =
          {"ctxfuzz programs --generator frames --time 10m",
           "ctxfuzz programs --generator csmith --runs 300 --seed 1",
           R"(ctxfuzz programs --target cortex-m0 --cc "arm-none-eabi-gcc -Os" --cc "clang-19 -Oz")"},
      .common = kAllCommonOptions,
      .options = {{"--generator", Option::Kind::kList, "NAME",
                   "Repeat it for more. By default each of", names},
                  {"--port", Option::Kind::kList, "FILE",
                   "Run programs as tasks on this switch routine, and do nothing else"}},
      .run = Programs};
}

}  // namespace ctxfuzz
