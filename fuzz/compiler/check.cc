#include "fuzz/compiler/check.h"

#include <algorithm>

#include "fuzz/compiler/run/comparison_builds.h"
#include "fuzz/compiler/triage/describe.h"
#include "fuzz/compiler/triage/stored.h"
#include "fuzz/compiler/triage/summary.h"
#include "guest/runtime/layout.h"
#include "toolchain/matrix.h"

namespace ctxfuzz::programs {
namespace {

constexpr MatrixAxes kLevelsOnly = {.lto = false, .instruction_set = false, .float_abi = false};

// Each takes the other flags of the user's first configuration of its family.
std::vector<Config> EveryVersion(const Target& target, const std::vector<Config>& given) {
  std::vector<Config> configs = FullMatrix(target, InstalledCompilers(), kLevelsOnly);
  for (Config& config : configs) {
    const auto model = std::ranges::find(given, config.compiler.family,
                                         [](const Config& c) { return c.compiler.family; });
    Words flags;
    if (!given.empty()) flags = model != given.end() ? model->flags : SemanticFlags(given[0].flags);
    std::erase_if(flags, [](const std::string& flag) { return flag.starts_with("-O"); });
    config = WithFlags(config, flags);
  }
  return configs;
}

Words VersionTable(const std::vector<Config>& versions, const std::vector<Trial>& trials,
                   const Judgement& judgement) {
  const Words levels = {"-O0", "-O1", "-O2", "-O3", "-Os", "-Oz"};
  const auto row = [](const std::string& heading, const Words& cells) {
    std::string line = fmt::format("{:<34}", heading);
    for (const std::string& cell : cells) line += fmt::format(" {:<9}", cell);
    return line.substr(0, line.find_last_not_of(' ') + 1);
  };
  Words lines = {row("", levels)};
  for (const Compiler& compiler : InstalledCompilers()) {
    Words cells(levels.size(), "-");
    for (const Config& config : versions) {
      if (config.compiler.name != compiler.name) continue;
      const auto trial =
          std::ranges::find(trials, config.label, [](const Trial& t) { return t.config.label; });
      cells[std::ranges::find(levels, config.flags[0]) - levels.begin()] =
          SymptomName(SymptomOf(*trial, judgement.right ? &*judgement.right : nullptr));
    }
    lines.push_back(row(fmt::format("{} ({})", compiler.name, compiler.version), cells));
  }
  return lines;
}

// Unicorn runs no code in RAM, where GCC puts the trampolines of nested functions. A wild jump may
// land there too, but then not in an unoptimised build.
Result<bool> RunsCodeInRam(const Program& program, const std::vector<Trial>& trials) {
  const auto jumps_to_ram = [](const Trial& trial) {
    const Stop& stop = trial.run.stop;
    return stop.reason == StopReason::kBadFetch && stop.address - CF_RAM_BASE < CF_RAM_SIZE;
  };
  const auto jumper = std::ranges::find_if(trials, jumps_to_ram);
  if (jumper == trials.end() || !FindProgram("qemu-system-arm")) return false;
  ASSIGN_OR_RETURN(const std::vector<Trial> plain,
                   TryProgram(program, ComparisonBuilds(jumper->config, "-O0"), 1));
  return std::ranges::any_of(plain, jumps_to_ram) &&
         std::ranges::all_of(plain, [&](const Trial& t) { return !t.ran() || jumps_to_ram(t); });
}

// Empty if Unicorn will do.
Result<std::string> WhyQemuIsNeeded(const Program& program, const std::vector<Trial>& trials) {
  const auto needs_console = [](const Trial& trial) { return trial.run.needs_console; };
  if (std::ranges::any_of(trials, needs_console) && FindProgram("qemu-system-arm"))
    return std::string("it makes semihosting requests of its own");
  ASSIGN_OR_RETURN(const bool in_ram, RunsCodeInRam(program, trials));
  return std::string(in_ram ? "it has code in RAM" : "");
}

// Whether any build that was only compiled had a function to generate code for.
Result<bool> HasCode(const Program& program, const std::vector<Trial>& trials) {
  for (const Trial& trial : trials) {
    if (!trial.build.built()) continue;
    Recipe recipe = program.recipe;
    recipe.flags = LenientFlags(trial.config.compiler);
    Append(recipe.flags, program.recipe.flags);
    for (Unit unit : program.recipe.units) {
      if (UsesLto(trial.config.flags)) unit.flags.emplace_back("-fno-lto");
      ASSIGN_OR_RETURN(const Artifact object, Compile(*program.target, trial.config, recipe, unit));
      if (!object.built()) continue;
      ASSIGN_OR_RETURN(const Image image, Image::Load(object.path));
      // Assembly often gives its functions no type.
      const auto is_code = [](const Symbol& symbol) {
        return symbol.defined &&
               (symbol.is_function || (symbol.global && symbol.size == 0 && !symbol.is_object));
      };
      if (std::ranges::any_of(image.symbols(), is_code)) return true;
    }
  }
  return false;
}

}  // namespace

Result<Report> CheckProgram(const Target& target, const CheckOptions& options) {
  ASSIGN_OR_RETURN(Program program, LoadProgram(target, options.recipe));
  program.instructions = options.instructions;
  program.on_qemu = program.on_qemu || options.on_qemu;
  ASSIGN_OR_RETURN(std::vector<Config> configs,
                   ChooseConfigs(target, options.cc, options.builds ? MatrixAxes() : kLevelsOnly,
                                 options.builds.value_or(SIZE_MAX), 0));
  std::vector<Config> versions;
  if (options.versions)
    versions = EveryVersion(target, options.cc.empty() ? std::vector<Config>() : configs);
  for (const Config& config : versions) {
    if (!HasWord(Labels(configs), config.label)) configs.push_back(config);
  }

  Words notes;
  ASSIGN_OR_RETURN(std::vector<Trial> trials,
                   TryWithSourceOptions(program, configs, options.jobs, notes));
  // WithSourceOptions has noted each option that it left out.
  const Words left_out = std::exchange(notes, {});
  ASSIGN_OR_RETURN(const std::string why_qemu, WhyQemuIsNeeded(program, trials));
  if (!why_qemu.empty()) {
    program.on_qemu = true;
    notes.push_back("ran on QEMU, since " + why_qemu);
    Words repeated;
    ASSIGN_OR_RETURN(trials, TryWithSourceOptions(program, configs, options.jobs, repeated));
  }
  ASSIGN_OR_RETURN(const Judgement judgement, CrossCheck(program, trials, options.jobs));
  ASSIGN_OR_RETURN(Report report, Summarise(program, trials, judgement));
  if (judgement.suspects.empty() && std::ranges::none_of(trials, &Trial::ran)) {
    ASSIGN_OR_RETURN(const bool has_code, HasCode(program, trials));
    if (!has_code) {
      report = {};
      for (const Trial& trial : trials) {
        report.ledger.Skip(BuildItem(target.name, trial.config.label),
                           trial.build.built() ? "it has no code" : trial.build.Reason());
      }
      report.ledger.AddDoubt("there is nothing to run or compile: no build has any function");
    }
  }
  if (const std::optional<Execution>& run = judgement.right;
      run && !judgement.compared && (!run->output.empty() || !run->volatiles.empty())) {
    report.ledger.AddGap(fmt::format(
        "on {}, one build ran, so its output and volatile accesses were compared with nothing",
        target.name));
  }
  for (const std::string& option : left_out) report.ledger.AddGap(option);
  if (options.versions) Append(notes, VersionTable(versions, trials, judgement));
  report.notes = notes;
  for (const SuspectBuild& suspect : judgement.suspects) {
    Finding finding = DescribeSuspect(program, suspect);
    RETURN_IF_ERROR(SaveSuspect(options.out, program, suspect, finding));
    report.findings.push_back(std::move(finding));
  }
  return report;
}

}  // namespace ctxfuzz::programs
