#include "fuzz/compiler/screens/screens.h"

#include <algorithm>
#include <functional>

#include "base/parallel.h"
#include "fuzz/compiler/run/comparison_builds.h"
#include "fuzz/compiler/screens/unspecified_behavior.h"
#include "guest/programs/program.h"
#include "oracle/programs/source/repairs.h"

namespace ctxfuzz::programs {
namespace {

// A sanitized build at -O0 runs this many times the instructions of a plain one, at most.
constexpr uint64_t kSanitizerSlowdown = 10;

// Warnings that, in a program whose builds differ, are reason enough not to blame a compiler.
const Words kDamningWarnings = {"uninitialized",       "sometimes-uninitialized",
                                "return-local-addr",   "return-stack-address",
                                "dangling-pointer",    "use-after-free",
                                "free-nonheap-object", "sequence-point",
                                "unsequenced",         "aggressive-loop-optimizations",
                                "inline-asm",          "restrict",
                                "clobbered",           "null-dereference",
                                "invalid-noreturn",    "format-insufficient-args"};

struct SemanticFlag {
  const char* flag;
  const char* suspicion;
  const char* warning;  // With this too, the suspicion counts as proved. Null if it always does.
};

constexpr SemanticFlag kSemanticFlags[] = {
    {"-fno-strict-aliasing", "breaks the aliasing rules", "strict-aliasing"},
    {"-fwrapv", "overflows a signed integer", ""},
    {"-fno-delete-null-pointer-checks", "uses a null pointer", "nonnull"},
    {"-ffp-contract=off", "depends on whether multiply-adds are fused, which C leaves open",
     nullptr},
    {"-fno-fast-math", "needs the exact arithmetic that the flags gave up", nullptr},
};

Words WarningFlags(const Compiler& compiler) {
  if (compiler.is_clang()) return {"-Wall", "-Wno-unused", "-Wno-parentheses"};
  return {"-Wall", "-Wno-unused", "-Wno-parentheses", "-Wclobbered", "-Wstrict-aliasing=2"};
}

bool UsesAddressSanitizer(const Program& program, const Compiler& compiler) {
  return compiler.is_gcc() && !program.on_qemu;
}

// Without the folder, which may be a temporary one.
std::string WarningLine(std::string_view diagnostics, const std::string& name) {
  for (const std::string& line : SplitLines(diagnostics)) {
    if (WarningNames(line).contains(name)) return line.substr(line.rfind('/', line.find(':')) + 1);
  }
  return "";
}

Result<Outcome> Sanitize(const Program& program, const Config& plain, const Execution& right) {
  ASSIGN_OR_RETURN(const Trial trial, TrySanitized(program, plain));
  const std::string name =
      UsesAddressSanitizer(program, plain.compiler) ? "UBSan and ASan" : "UBSan";
  const std::string by = fmt::format("{} of {}", name, plain.compiler.name);
  Outcome outcome = {.diagnostics = trial.build.diagnostics};
  if (!trial.ran()) {
    outcome.caveat = by + " could not build it";
  } else if (trial.run.end == Execution::End::kUnfinished) {
    outcome.caveat = "under " + by + " it did not end";
  } else if (SameResult(trial.run, right)) {
    outcome.evidence = by;
  } else {
    // Unless this compiler fails in the same way without the sanitizers.
    ASSIGN_OR_RETURN(const Trial without, TryProgram(program, plain));
    if (SameResult(trial.run, without.run) && trial.run.stop.reason == without.run.stop.reason)
      return outcome;
    if (trial.run.end == Execution::End::kFaulted) {
      outcome.fault =
          fmt::format("UBSan of {} stops it{}", plain.compiler.name,
                      program.on_qemu ? "" : " at " + trial.image->Where(trial.run.stop.pc));
    } else if (trial.run.status == CF_STATUS_BAD_ACCESS) {
      outcome.fault =
          "ASan finds an access out of bounds, out of scope or after free, or a copy that overlaps";
    } else if (trial.run.status == CF_STATUS_HUGE_REQUEST) {
      outcome.fault = "it asks for more memory than there is, and a compiler may skip the request";
    } else if (SameResult(without.run, right)) {
      outcome.fault = "its result changes with the layout and the first content of memory";
    }
  }
  return outcome;
}

// Most of GCC's warnings need the optimiser's analysis.
Result<Outcome> Warn(const Program& program, const Config& config) {
  ASSIGN_OR_RETURN(const std::string diagnostics,
                   Diagnose(program, WithFlags(config, WarningFlags(config.compiler))));
  return Outcome{.diagnostics = diagnostics};
}

// At -O0 every variable lives on the stack, where an uninitialised one reads what was left there.
Result<Outcome> VaryTheStack(const Program& program, const Config& plain) {
  ASSIGN_OR_RETURN(const Trial trial, TryProgram(program, plain));
  if (!trial.ran() || trial.run.end == Execution::End::kUnfinished) return Outcome{};
  for (const uint8_t fill : {0x00, 0x01, 0xff}) {
    ASSIGN_OR_RETURN(const Execution run, RunAgain(program, trial, {.fill = fill}));
    // A build that is itself unsafe from interrupts says nothing here.
    if (!SameResult(run, trial.run) && (trial.run.exited_cleanly() || run.exited_cleanly()) &&
        program.generator.empty()) {
      return Outcome{.fault =
                         "even at -O0 it reads stack that it has not written, or has released"};
    }
  }
  return Outcome{};
}

// Two optimisers that share no code seldom have one bug, but they rely on the same rules of C.
Result<std::optional<std::string>> AskTheOtherOptimiser(Program program, const Config& other,
                                                        const SuspectBuild& suspect) {
  const Trial& failing = suspect.failing;
  program.instructions =
      std::min(program.instructions,
               kSteppedInstructions + kSanitizerSlowdown * suspect.control->run.instructions);
  ASSIGN_OR_RETURN(const Trial trial, TryProgram(program, other));
  const Execution& right = suspect.control->run;
  if (!trial.ran() || SameResult(trial.run, right) || !SameResult(trial.run, failing.run) ||
      SymptomOf(trial, &right) != suspect.failure.symptom)
    return std::optional<std::string>();
  return std::optional(
      fmt::format("{} and {} go wrong in the same way, as when a program breaks a rule that "
                  "optimisers rely on",
                  failing.config.label, other.label));
}

// What `repair` changed, if the suspect builds the program rightly after it. Otherwise empty.
Result<std::string> TryRepair(Program program, const SuspectBuild& suspect,
                              std::optional<Repair> (*repair)(std::string_view)) {
  ASSIGN_OR_RETURN(const TempDir folder, TempDir::Create());
  program.recipe.cache = false;
  Words changes;
  for (Unit& unit : program.recipe.units) {
    const Path source = Absolute(unit.source, unit.directory);
    ASSIGN_OR_RETURN(const std::string text, ReadFile(source));
    const std::optional<Repair> repaired = repair(text);
    if (!repaired) continue;
    unit.source = folder.path() / fmt::format("{}{}", changes.size(), source.filename().string());
    Append(unit.flags, {"-iquote", source.parent_path()});
    RETURN_IF_ERROR(WriteFile(unit.source, repaired->text));
    changes.push_back(fmt::format("in {}, {}", source.filename().string(), repaired->what));
  }
  if (changes.empty()) return std::string();
  ASSIGN_OR_RETURN(const bool cured, IsCured(program, suspect.failing.config, suspect));
  return cured ? changes[0] : std::string();
}

Result<Outcome> TryRepairs(const Program& program, const SuspectBuild& suspect) {
  ASSIGN_OR_RETURN(const std::string clobber, TryRepair(program, suspect, DeclareClobbers));
  if (!clobber.empty())
    return Outcome{.fault = clobber + " without saying so, and saying so cures it"};
  ASSIGN_OR_RETURN(const std::string question, TryRepair(program, suspect, AnswerAsUnoptimised));
  if (!question.empty())
    return Outcome{.fault = question + " asks the optimiser, and the answer of -O0 cures it"};
  ASSIGN_OR_RETURN(const std::string shared, TryRepair(program, suspect, ShareWithHandlers));
  if (!shared.empty()) {
    const std::string race = shared + " is shared with a handler, and making it volatile cures it";
    // Assembly may hold the barriers that make such sharing right.
    return program.facts.has_assembly ? Outcome{.caveat = race} : Outcome{.fault = race};
  }
  ASSIGN_OR_RETURN(const std::string promise, TryRepair(program, suspect, WithdrawPromises));
  if (promise.empty()) return Outcome{};
  return Outcome{.caveat =
                     "it goes away without the program's promises, so check that it keeps them: " +
                     promise};
}

Result<bool> MayPun(const Program& program) {
  if (!program.generator.empty()) return false;
  for (const Unit& unit : program.recipe.units) {
    ASSIGN_OR_RETURN(const std::string text, ReadFile(Absolute(unit.source, unit.directory)));
    if (ConvertsPointers(text)) return true;
  }
  return false;
}

Status TrySemanticFlags(const Program& program, SuspectBuild& suspect,
                        const std::set<std::string>& warnings, int jobs,
                        std::optional<std::string>& fault) {
  const Config& config = suspect.failing.config;
  std::vector<const SemanticFlag*> rows;
  std::vector<Config> configs;
  for (const SemanticFlag& row : kSemanticFlags) {
    const bool fast =
        !LastFlag(config.flags, {"-Ofast", "-ffast-math", "-funsafe-math", "-ffinite-math"})
             .empty();
    if (HasWord(config.flags, row.flag) ||
        (std::string_view(row.flag) == "-fno-fast-math" && !fast))
      continue;
    rows.push_back(&row);
    configs.push_back(WithFlags(config, {row.flag}));
  }
  ASSIGN_OR_RETURN(const std::vector<Trial> trials, TryProgram(program, configs, jobs));
  // Rounding cannot spoil a register, and generated programs compute nothing inexact.
  const bool may_round = program.generator.empty() && !suspect.failing.run.violation &&
                         !suspect.failing.needs_interrupt;
  Words harmless;
  for (size_t i = 0; i < rows.size(); ++i) {
    const SemanticFlag& row = *rows[i];
    if (SymptomOf(trials[i], &suspect.control->run) != Symptom::kNone) {
      harmless.emplace_back(row.flag);
    } else if (row.warning == nullptr ? may_round : warnings.contains(row.warning)) {
      fault = fmt::format("it {}: {} cures it", row.suspicion, row.flag);
    } else {
      suspect.caveats.push_back(fmt::format("it goes away under {}, as it would if the program {}",
                                            row.flag, row.suspicion));
    }
  }
  if (!harmless.empty()) suspect.evidence.push_back("still fails with " + Join(harmless, ", "));
  return Ok();
}

}  // namespace

std::set<std::string> WarningNames(std::string_view diagnostics) {
  std::set<std::string> names;
  for (const std::string& line : SplitLines(diagnostics)) {
    const size_t at = line.rfind("[-W");
    if (at == std::string::npos || !Contains(line, "warning: ")) continue;
    names.insert(line.substr(at + 3, line.find_first_of("=],", at) - at - 3));
  }
  return names;
}

Result<Trial> TrySanitized(const Program& program, const Config& plain) {
  // Both families define a left shift into the sign bit.
  Words flags = {"-fsanitize=undefined,float-cast-overflow", "-fno-sanitize=shift-base"};
  Append(flags, WarningFlags(plain.compiler));
  const bool address = UsesAddressSanitizer(program, plain.compiler);
  if (plain.compiler.is_clang()) {
    Append(flags, {"-fsanitize-trap=all", "-fno-sanitize=function"});
  } else {
    flags.emplace_back("-fsanitize-undefined-trap-on-error");
  }
  if (address) {
    Append(flags,
           {"-fsanitize=kernel-address", "-fsanitize-address-use-after-scope",
            fmt::format("-fasan-shadow-offset={:#x}", CF_SHADOW_OFFSET), "--param=asan-stack=1",
            "--param=asan-globals=1", "--param=asan-instrumentation-with-call-threshold=0"});
  }
  Program slower = program;
  slower.instructions *= kSanitizerSlowdown;
  slower.recipe.cache = false;
  return TryProgram(slower, WithFlags(plain, flags), {.address_sanitizer = address});
}

// Only a screen that ran can excuse a compiler. So one that gives up never hides a failure.
Result<std::optional<std::string>> ScreenProgram(const Program& accused, SuspectBuild& suspect,
                                                 int jobs) {
  Program program = accused;
  program.partner.reset();
  const Config& failing = suspect.failing.config;
  std::vector<std::function<Result<Outcome>()>> screens;
  for (const Config& plain : ComparisonBuilds(failing, "-O0")) {
    screens.emplace_back([&, plain] { return Sanitize(program, plain, suspect.control->run); });
  }
  for (const Config& optimised : ComparisonBuilds(failing, "-O2")) {
    if (!optimised.compiler.is_clang())
      screens.emplace_back([&, optimised] { return Warn(program, optimised); });
  }
  // Warnings about reserved registers depend on the suspect's own flags.
  if (program.facts.has_assembly) screens.emplace_back([&] { return Warn(program, failing); });
  if (program.on_qemu) {
    screens.emplace_back([] {
      return Outcome{
          .caveat = "on QEMU there is no ASan, and no check of calls, volatiles or interrupts"};
    });
  } else {
    const Config& control = suspect.control->config;
    screens.emplace_back([&] { return VaryTheStack(program, control); });
    // What one compiler leaves unwritten, such as the rest of a union, another may fill.
    if (program.generator.empty() && failing.compiler.command != control.compiler.command) {
      const Config plain =
          WithFlags(MakeConfig(failing.compiler, {"-O0"}), SemanticFlags(failing.flags));
      screens.emplace_back([&, plain] { return VaryTheStack(program, plain); });
    }
  }
  if (program.generator.empty()) {
    screens.emplace_back([&] { return TryRepairs(program, suspect); });
    for (const auto screen :
         {VaryTheLayout, DropDialectFlags, StopFoldingMaths, VaryComparisons, RemovePadding}) {
      screens.emplace_back([&, screen] { return screen(program, suspect); });
    }
  }
  std::vector<Result<Outcome>> outcomes(screens.size(), Error{});
  ParallelFor(screens.size(), jobs, [&](size_t i) { outcomes[i] = screens[i](); });

  std::string diagnostics;
  Words passed;
  for (const Result<Outcome>& outcome : outcomes) {
    if (!outcome.ok()) return outcome.error();
    if (outcome->fault) return outcome->fault;
    if (!outcome->evidence.empty()) passed.push_back(outcome->evidence);
    if (!outcome->caveat.empty()) suspect.caveats.push_back(outcome->caveat);
    diagnostics += outcome->diagnostics;
  }
  if (!passed.empty()) suspect.evidence.push_back("passes " + Join(passed, ", and "));

  std::set<std::string> warnings = WarningNames(diagnostics);
  for (const std::string& name : warnings) {
    // Old programs leave out the `void` of a function that returns nothing.
    const bool no_result =
        name == "return-type" && !warnings.contains("implicit-int") && !program.facts.void_main;
    const bool damning =
        program.generator != "csmith" && (HasWord(kDamningWarnings, name) || no_result);
    if (damning) return std::optional("a compiler warns: " + WarningLine(diagnostics, name));
    if (name == "maybe-uninitialized" || name == "array-bounds" || name == "stringop-overflow") {
      suspect.caveats.push_back("a compiler warns: " + WarningLine(diagnostics, name));
    }
  }
  // Compilers warn of few broken aliasing rules, so having the means to break them counts as much.
  ASSIGN_OR_RETURN(const bool puns, MayPun(program));
  if (puns || warnings.contains("incompatible-pointer-types")) warnings.insert("strict-aliasing");
  std::optional<std::string> fault;
  RETURN_IF_ERROR(TrySemanticFlags(accused, suspect, warnings, jobs, fault));
  // Last, since it cannot say what the fault is.
  for (const Config& other : ComparisonBuilds(failing, "-O2")) {
    if (fault || !program.generator.empty() || !IsOptimised(failing) ||
        failing.compiler.is_compcert() || other.compiler.family == failing.compiler.family)
      continue;
    ASSIGN_OR_RETURN(fault, AskTheOtherOptimiser(program, other, suspect));
  }
  return fault;
}

}  // namespace ctxfuzz::programs
