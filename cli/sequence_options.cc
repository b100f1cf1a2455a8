#include "cli/sequence_options.h"

#include "emu/unicorn/self_check.h"
#include "fuzz/kernel/prove/prove.h"
#include "fuzz/kernel/search/corpus.h"
#include "fuzz/kernel/search/sweep.h"

namespace ctxfuzz {
namespace {

constexpr Seconds kDefaultFuzzingTime{20};
constexpr size_t kDefaultSample = 8;
// Unless --seed is given, the matrix is sampled the same way each time, so its images stay cached.
constexpr uint64_t kDefaultMatrixSeed = 0;

SessionOptions ReadSessionOptions(const Arguments& arguments) {
  return {.search = {.time = arguments.runs ? arguments.time
                                            : arguments.time.value_or(kDefaultFuzzingTime),
                     .runs = arguments.runs,
                     .seed = arguments.seed,
                     .jobs = arguments.jobs,
                     .corpus = arguments.Text("--corpus"),
                     .muted = arguments.List("--mute")},
          .out = arguments.out,
          .keep_going = arguments.Has("--keep-going"),
          .coverage = arguments.Text("--coverage")};
}

Status AddMonitors(const Arguments& arguments, KernelTraits& traits) {
  if (!arguments.Has("--monitor") && !arguments.Has("--set") && !arguments.Has("--event"))
    return Ok();
  Words names = arguments.List("--monitor");
  if (traits.monitors) {
    for (const monitor::Model& model : traits.monitors->models) names.push_back(model.name);
  }
  if (names.empty()) return Fail("--set and --event need --monitor");
  ASSIGN_OR_RETURN(const auto files,
                   monitor::ReadModelFiles(names, traits.reference && traits.preemptive));
  ASSIGN_OR_RETURN(traits.monitors,
                   monitor::MakeSetup(files, arguments.List("--set"), arguments.List("--event")));
  return Ok();
}

// "all" stands for whichever apply, so those need not all be put to the test.
void RequireMonitors(const Arguments& arguments, const KernelTraits& traits, Ledger& ledger) {
  if (!traits.monitors || arguments.Has("--minimize")) return;
  const Words names = arguments.List("--monitor");
  for (const monitor::Model& model : traits.monitors->models) {
    const bool implied = HasWord(names, "all") && !HasWord(names, model.name) &&
                         HasWord(monitor::BuiltInModels(), model.name);
    const Item item = {Topic::kMonitor, model.name};
    implied ? ledger.Plan(item) : ledger.Require(item);
  }
}

// A kernel's own configuration says how many it has.
Status CheckCores(const Arguments& arguments, const KernelBuild& build) {
  const int cores = build.cores();
  if (const auto asked = arguments.Number("--cores"); asked && std::cmp_not_equal(*asked, cores)) {
    return Fail(
        "--cores is {}, and the kernel is built for {}. Change its configuration, as with --macro "
        "configNUMBER_OF_CORES={}, or `cores` in its binding",
        *asked, cores, *asked);
  }
  if (cores > 1 && (arguments.Has("--sensitivity") || arguments.Has("--straight-line")))
    return Fail("--sensitivity and --straight-line need a kernel for one core");
  return Ok();
}

}  // namespace

Result<int> ReadCores(const Arguments& arguments) {
  const uint64_t cores = arguments.Number("--cores").value_or(1);
  if (cores < 1 || cores > kMaxCores) return Fail("--cores takes 1 to {}", kMaxCores);
  return static_cast<int>(cores);
}

std::vector<Option> WithSequenceOptions(std::vector<Option> own) {
  using enum Option::Kind;
  std::ranges::copy(PreprocessorOptions(), std::back_inserter(own));
  own.insert(
      own.end(),
      {{"--sweep", kFlag, "", "Try an interrupt at every instruction of every operation"},
       {"--sequence", kText, "FILE", "Run this sequence, written as text, and sweep it"},
       {"--prove", kFlag, "", "Prove the context switch instead, as `ctxfuzz prove` does"},
       {"--cores", kNumber, "N", "How many cores the kernel runs on, 1 to 4"},
       {"--priority-bits", kNumber, "N", "How many priority bits the NVIC or GIC has, 2 to 8"},
       {"--corpus", kText, "DIR", "Start from the sequences kept here, and add to them"},
       {"--minimize", kFlag, "", "Only drop those of --corpus that add no coverage"},
       {"--keep-going", kFlag, "", "Spend the whole budget, even after a finding"},
       {"--mute", kList, "SIGNATURE", "Go on past this known finding"},
       {"--monitor", kList, "MODEL", "Check each run against this file, built-in model or 'all'"},
       {"--set", kList, "NAME=N", "The value of a model's constant"},
       {"--event", kList, "NAME=EVENT", "What a model's event means here, as in a=enter:f"},
       {"--coverage", kText, "FILE", "Write which source lines ran, as JSON"}});
  return own;
}

Result<std::vector<TargetConfig>> ChooseTargetConfigs(const Arguments& arguments,
                                                      const std::vector<const Target*>& targets,
                                                      const MatrixAxes& axes) {
  std::vector<TargetConfig> choices;
  for (const Target* target : targets) {
    if (!target->runs_on_unicorn()) {
      return Fail(
          "Unicorn has no {}, so only `ctxfuzz check` and `programs` run it. Try cortex-m33",
          target->name);
    }
    ASSIGN_OR_RETURN(
        const std::vector<Config> configs,
        ChooseConfigs(*target, arguments.choice(), axes, arguments.builds.value_or(kDefaultSample),
                      arguments.Number("--seed").value_or(kDefaultMatrixSeed)));
    for (const Config& config : configs) choices.emplace_back(target, config);
  }
  return choices;
}

std::vector<Option> KernelOptions() {
  using enum Option::Kind;
  return {
      {"--api", kText, "API", "freertos, threadx, cmsis-rtos2, or the .c file of your binding"},
      {"--compile-commands", kText, "FILE", "Your firmware's compile_commands.json, or its folder"},
      {"--filter", kText, "REGEX",
       "Use only files whose paths match, with their hooks and handlers"},
      {"--source", kList, "FILE", "A file of the kernel, if there is no compile_commands.json"},
      {"--policy", kText, "NAME", "A profile, or a .toml file. Default: told from the symbols"}};
}

Result<ImportedKernel> ImportKernelOf(const Arguments& arguments) {
  if (!arguments.Has("--api"))
    return Fail(
        "say which kernel it is with --api, or give an --image. See `ctxfuzz kernel --help`");
  if (arguments.targets.size() > 1)
    return Fail("a kernel is built for one core, so give one --target");
  Progress progress;
  return ImportKernel({.api = arguments.Text("--api"),
                       .compile_commands = arguments.Text("--compile-commands"),
                       .filter = arguments.Text("--filter"),
                       .sources = arguments.List("--source"),
                       .flags = PreprocessorFlags(arguments),
                       .target = arguments.Has("--target") ? arguments.targets[0] : nullptr,
                       .policy = arguments.Text("--policy"),
                       .cc = arguments.cc,
                       .compilers = arguments.compilers,
                       .builds = arguments.builds.value_or(kDefaultSample),
                       .seed = arguments.Number("--seed").value_or(kDefaultMatrixSeed),
                       .jobs = arguments.jobs,
                       .macros = arguments.List("--macro")},
                      progress);
}

std::vector<Option> PreprocessorOptions() {
  return {{"-I", Option::Kind::kList, "DIR", "A folder of headers for your sources"},
          {"-D", Option::Kind::kList, "NAME=VALUE", "A macro for your sources"}};
}

Words PreprocessorFlags(const Arguments& arguments) {
  Words flags;
  for (const std::string& folder : arguments.List("-I"))
    flags.push_back("-I" + Absolute(folder).string());
  for (const std::string& macro : arguments.List("-D")) flags.push_back("-D" + macro);
  return flags;
}

Result<int> FuzzKernel(const KernelUnderTest& given, const std::vector<TargetConfig>& choices,
                       const Arguments& arguments, bool straight_line, Report report,
                       const SensitivityMeasure& measure_sensitivity) {
  KernelUnderTest kernel = given;
  if (const std::optional<uint64_t> bits = arguments.Number("--priority-bits")) {
    if (*bits < 2 || *bits > 8) return Fail("--priority-bits takes 2 to 8");
    kernel.traits.priority_bits = static_cast<int>(*bits);
  }
  if (arguments.Has("--strict")) kernel.traits.policy.waivers = 0;
  const bool proves = arguments.Has("--prove");
  if (proves && arguments.runs) return Fail("a proof has no runs. --time limits each");
  if (proves && kernel.traits.reference) Append(kernel.own.keep, {"ctxInit", "ctxStart"});
  RETURN_IF_ERROR(AddMonitors(arguments, kernel.traits));
  if (kernel.own.units.empty() && !PreprocessorFlags(arguments).empty()) {
    report.ledger.AddGap("-I and -D were not used, since they apply only to the files of --port");
  }
  if (!proves) RequireMonitors(arguments, kernel.traits, report.ledger);
  if (arguments.Has("--minimize") + (arguments.Has("--sweep") || arguments.Has("--sequence")) +
          arguments.Has("--sensitivity") + arguments.Has("--prove") >
      1) {
    return Fail("give only one of --minimize, --sweep or --sequence, --sensitivity, and --prove");
  }
  if (arguments.Has("--minimize") && !arguments.Has("--corpus"))
    return Fail("--minimize needs --corpus");
  if (!kernel.traits.preemptive && (arguments.Has("--sweep") || straight_line)) {
    return Fail("--sweep and --straight-line need a preemptive port, and this one is cooperative");
  }
  std::optional<UserSequence> scenario;
  if (arguments.Has("--sequence")) {
    ASSIGN_OR_RETURN(scenario, ReadUserSequence(arguments.Text("--sequence")));
  }
  RETURN_IF_ERROR(CheckUnicorn());
  SessionOptions options = ReadSessionOptions(arguments);
  options.straight_line = straight_line;
  {
    Progress progress;
    ASSIGN_OR_RETURN(const std::vector<KernelBuild> builds,
                     BuildAll(kernel, choices, arguments.jobs, report, progress));
    RETURN_IF_ERROR(CheckCores(arguments, builds[0]));
    if (arguments.Has("--minimize")) {
      options.search.time = arguments.time;
      RETURN_IF_ERROR(MinimizeCorpus(kernel, builds, options.search, report));
    } else if (proves) {
      options.search.time = arguments.time.value_or(kDefaultProofTime);
      RETURN_IF_ERROR(ProveBuilds(kernel, builds,
                                  {arguments.Text("--current"), arguments.Text("--next")}, options,
                                  report, progress));
    } else if (arguments.Has("--sweep") || scenario) {
      RETURN_IF_ERROR(Sweep(kernel, builds, scenario, options, report, progress));
    } else if (arguments.Has("--sensitivity")) {
      RETURN_IF_ERROR(measure_sensitivity(kernel, builds, options, report, progress));
    } else {
      RETURN_IF_ERROR(FuzzBuilds(kernel, builds, options, report, progress));
    }
  }
  for (const auto& [macros, entry] : report.ledger.EntriesOf(Topic::kCombination))
    report.ledger.Check(macros, proves ? 1 : report.stats.operations);
  report.stats.measures["seed"] = static_cast<double>(arguments.seed);
  return Finish(report, arguments);
}

}  // namespace ctxfuzz
