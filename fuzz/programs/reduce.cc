#include "fuzz/programs/reduce.h"

#include <algorithm>

#include "base/interrupt.h"
#include "fuzz/programs/bug_report.h"
#include "fuzz/programs/cut_lines.h"
#include "fuzz/programs/cvise.h"
#include "fuzz/programs/describe.h"
#include "fuzz/programs/screens.h"
#include "fuzz/programs/stored.h"
#include "fuzz/programs/witnesses.h"

namespace ctxfuzz::programs {
namespace {

// A reducer loves to introduce what these warn of, and much of it is undefined behaviour.
const Words kForbiddenWarnings = {"uninitialized",
                                  "sometimes-uninitialized",
                                  "return-type",
                                  "implicit-int",
                                  "implicit-function-declaration",
                                  "int-conversion",
                                  "incompatible-pointer-types",
                                  "incompatible-library-redeclaration",
                                  "builtin-declaration-mismatch",
                                  "format",
                                  "format-insufficient-args",
                                  "return-stack-address",
                                  "return-local-addr",
                                  "dangling-pointer",
                                  "sequence-point",
                                  "unsequenced",
                                  "array-bounds",
                                  "main-return-type",
                                  "strict-aliasing",
                                  "pointer-integer-compare",
                                  "deprecated-non-prototype",
                                  "excess-initializers",
                                  "inline-asm"};

// Decides whether a candidate is still the same bug, in as few builds as can keep it well defined:
// the suspect, and the sanitized witnesses as its controls.
class Sieve {
 public:
  static Result<Sieve> For(const Program& program, const Accusation& accusation) {
    Sieve sieve;
    sieve.like_ = program;
    sieve.suspect_ = accusation.suspect.config;
    sieve.failure_ = accusation.failure;
    sieve.end_ = accusation.suspect.run.end;
    // The headers stay where they are.
    for (const Unit& unit : program.recipe.units) {
      Append(sieve.like_.recipe.flags, {"-I", Absolute(unit.source).parent_path()});
    }
    if (!accusation.control) return sieve;
    sieve.like_.instructions = 100'000 + 20 * accusation.control->run.instructions;
    for (const Config& plain : Witnesses(sieve.suspect_, "-O0")) {
      ASSIGN_OR_RETURN(const Trial trial, TrySanitized(program, plain));
      if (!trial.ran() || !SameResult(trial.run, accusation.control->run)) continue;
      // Clang's warnings catch the most, so it goes first.
      sieve.sanitized_.insert(sieve.sanitized_.begin(), plain);
      sieve.old_warnings_.merge(WarningNames(trial.build.diagnostics));
    }
    sieve.control_ = accusation.control->config;
    return sieve;
  }

  Result<Program> Load(const std::vector<SourceFile>& files) const {
    return WithFiles(like_, files);
  }

  Result<bool> Keeps(const std::vector<SourceFile>& files) const {
    ASSIGN_OR_RETURN(const Program program, Load(files));
    ASSIGN_OR_RETURN(const Trial suspect, TryProgram(program, suspect_));
    if (!control_) return failure_.ShownBy(suspect) ? IsValid(program) : false;
    const bool compares =
        failure_.symptom == Symptom::kOutput || failure_.symptom == Symptom::kVolatile;
    if (!suspect.ran() || suspect.run.end != end_ ||
        SymptomOf(suspect) != (compares ? Symptom::kNone : failure_.symptom)) {
      return false;
    }
    ASSIGN_OR_RETURN(const Trial control, TryProgram(program, *control_));
    if (!control.ran() || SymptomOf(control) != Symptom::kNone ||
        SymptomOf(suspect, &control.run) != failure_.symptom) {
      return false;
    }
    ASSIGN_OR_RETURN(const Execution on_zeros, RunAgain(program, control, {.fill = 0}));
    if (!SameResult(on_zeros, control.run)) return false;
    for (const Config& plain : sanitized_) {
      ASSIGN_OR_RETURN(const Trial trial, TrySanitized(program, plain));
      if (!trial.ran() || !SameResult(trial.run, control.run) || HasNewWarning(trial)) return false;
    }
    return true;
  }

 private:
  bool HasNewWarning(const Trial& trial) const {
    return std::ranges::any_of(WarningNames(trial.build.diagnostics), [&](const std::string& name) {
      return HasWord(kForbiddenWarnings, name) && !old_warnings_.contains(name);
    });
  }

  // A crash on invalid code is of far less interest.
  Result<bool> IsValid(Program program) const {
    program.facts.compile_only = true;
    for (const Config& witness : Witnesses(suspect_, "-O0")) {
      ASSIGN_OR_RETURN(const Artifact build, BuildProgram(program, witness));
      if (build.built()) return true;
    }
    return false;
  }

  Program like_;
  Config suspect_;
  Failure failure_;
  Execution::End end_ = Execution::End::kExited;
  std::optional<Config> control_;
  std::vector<Config> sanitized_;
  std::set<std::string> old_warnings_;
};

size_t CountLines(const std::vector<SourceFile>& files) {
  size_t lines = 0;
  for (const SourceFile& file : files) lines += SplitLines(file.text).size();
  return lines;
}

Result<std::vector<SourceFile>> ReadUnits(const Program& program) {
  std::vector<SourceFile> files;
  for (const Unit& unit : program.recipe.units) {
    ASSIGN_OR_RETURN(const std::string text, ReadFile(unit.source));
    std::string suffix = unit.source.extension();
    if (suffix == ".C") suffix = ".c";
    files.push_back(
        {fmt::format("reduced{}{}", files.empty() ? "" : std::to_string(files.size() + 1), suffix),
         ReplaceAll(StripBom(text), "\r\n", "\n")});
  }
  return files;
}

// Each stage's result, from the smallest to the original.
Result<std::vector<std::vector<SourceFile>>> Shrink(const Sieve& sieve,
                                                    const std::vector<SourceFile>& original,
                                                    const ReduceOptions& options,
                                                    Progress& progress) {
  const Stopwatch stopwatch;
  const InterestingTest interesting = [&](const std::vector<SourceFile>& files) {
    const Result<bool> keeps = sieve.Keeps(files);
    // Passing over a candidate costs only size. The result is judged again in full.
    if (!keeps.ok() || !*keeps) return false;
    progress.Update(fmt::format("reduce: {:.0f} s, {}", stopwatch.Elapsed().count(),
                                Plural(CountLines(files), "line")));
    return true;
  };
  const auto expired = [&] {
    return Interrupted() || stopwatch.Elapsed() > options.time_limit * 0.6;
  };
  const std::vector<SourceFile> cut = CutLines(original, interesting, expired, options.jobs);
  ASSIGN_OR_RETURN(
      const std::vector<SourceFile> smallest,
      RunCvise(cut, interesting, options.time_limit - stopwatch.Elapsed(), options.jobs));
  return std::vector{smallest, cut, original};
}

Result<Finding> Conclude(const Program& program, Accusation accusation, const StoredFinding& stored,
                         const std::vector<SourceFile>& files, int jobs) {
  const Config given = accusation.suspect.config;
  ASSIGN_OR_RETURN(const Config minimal, MinimiseFlags(program, given, accusation.failure));
  ASSIGN_OR_RETURN(const Trial trial, TryProgram(program, minimal));
  ASSIGN_OR_RETURN(const Judgement again, Judge(program, {trial}, jobs, true));
  if (!again.accusations.empty()) accusation = again.accusations[0];
  Investigation investigation;
  RETURN_IF_ERROR(
      FindVersions(program, accusation.suspect.config, accusation.failure, jobs, investigation));
  ASSIGN_OR_RETURN(investigation.pass,
                   FindGuiltyPass(program, accusation.suspect, accusation.failure));

  Finding finding = DescribeAccusation(program, accusation);
  finding.signature = stored.finding.signature;
  finding.compilers = stored.finding.compilers;
  AddInvestigation(investigation, finding);
  FindingFiles outputs;
  Words names;
  for (const SourceFile& file : files) outputs[names.emplace_back(file.name)] = file.text;
  RETURN_IF_ERROR(AddBugReport(program, accusation, finding, names, outputs));
  for (const auto& [name, content] : outputs)
    RETURN_IF_ERROR(WriteFile(stored.folder / name, content));

  const Path folder = finding.path = stored.finding.path;
  finding.extra["flags"] = QuoteWords(accusation.suspect.config.flags);
  finding.extra["reduced"] = folder / names[0];
  finding.details.push_back(
      {"reduced",
       {fmt::format("{}, {}", finding.extra["reduced"], Plural(CountLines(files), "line"))}});
  finding.details.push_back({"report", {folder / "report.md"}});
  return finding;
}

}  // namespace

Result<Report> ReduceProgram(const StoredFinding& stored, const ReduceOptions& options,
                             Progress& progress) {
  ASSIGN_OR_RETURN(Retrial retrial, Retry(stored, options.replay, options.jobs));
  if (retrial.judgement.accusations.empty()) {
    retrial.report.notes.emplace_back(
        retrial.report.verdict() == Verdict::kClean
            ? "the finding does not show, so there is nothing to reduce"
            : "the finding could not be judged again, so nothing was reduced");
    return retrial.report;
  }
  const Accusation& accusation = retrial.judgement.accusations[0];
  ASSIGN_OR_RETURN(const Sieve sieve, Sieve::For(retrial.program, accusation));
  ASSIGN_OR_RETURN(const std::vector<SourceFile> original, ReadUnits(retrial.program));
  std::vector<std::vector<SourceFile>> stages = {original};
  // What `frames` finds was cut down on its own structure before it was stored.
  if (retrial.program.generator != "frames") {
    ASSIGN_OR_RETURN(stages, Shrink(sieve, original, options, progress));
    // Kept at once, so that Ctrl-C loses nothing.
    for (const SourceFile& file : stages[0])
      RETURN_IF_ERROR(WriteFile(stored.folder / file.name, file.text));
    if (Interrupted())
      return Fail("interrupted. The smallest program so far is {}",
                  (Path(stored.finding.path) / stages[0][0].name).string());
  }
  // The sieve is quick rather than thorough, so the result has to pass every screen again.
  for (const std::vector<SourceFile>& files : stages) {
    ASSIGN_OR_RETURN(Program program, sieve.Load(files));
    program.instructions = retrial.program.instructions;
    ASSIGN_OR_RETURN(const Trial trial, TryProgram(program, accusation.suspect.config));
    ASSIGN_OR_RETURN(const Judgement judgement, Judge(program, {trial}, options.jobs, true));
    if (judgement.accusations.empty()) continue;
    ASSIGN_OR_RETURN(retrial.report.findings.emplace_back(),
                     Conclude(program, judgement.accusations[0], stored, files, options.jobs));
    return retrial.report;
  }
  return Fail("the program fails only where it is, so it cannot be reduced");
}

}  // namespace ctxfuzz::programs
