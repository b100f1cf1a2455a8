// A common bug fails in most files, and reducing a failure costs as much as twenty files. So each
// reduced failure leaves a pattern, and later ones that match it are only counted.
#include "fuzz/compiler/generators/frames/fuzz.h"

#include <algorithm>

#include "base/parallel.h"
#include "fuzz/compiler/generators/frames/flags.h"
#include "fuzz/compiler/generators/frames/generate.h"
#include "fuzz/compiler/generators/frames/triage.h"
#include "fuzz/compiler/run/comparison_builds.h"
#include "fuzz/compiler/triage/describe.h"
#include "fuzz/compiler/triage/investigate.h"
#include "fuzz/compiler/triage/stored.h"

namespace ctxfuzz::programs::frames {
namespace {

// Starting a compiler and linking then cost about a quarter of the time.
constexpr size_t kFunctionsPerFile = 60;
constexpr int kInputsPerFunction = 2;
constexpr int kSplitPercent = 12;
constexpr int kGlobalRegisterPercent = 8;
constexpr int kJumpsPercent = 6;

struct Attempt {
  BatchResult result;
  Refusals refusals;
  Ledger ledger;
};

// What became of a failed test.
struct TriageResult {
  std::optional<Reduced> reduced;
  std::optional<SuspectBuild> suspect;
  Investigation investigation;
  std::string dismissal;  // Why a failure that was reduced is no finding.
};

// GCC has two versions at most to Clang's many, and a back end of its own.
const Compiler& DrawCompiler(Random& random) {
  const Family family = random.Percent(45) ? Family::kGcc : Family::kClang;
  const std::vector<Compiler>& compilers = InstalledCompilers();
  for (int tries = 0; tries < 50; ++tries) {
    if (const Compiler& compiler = random.Pick(compilers); compiler.family == family)
      return compiler;
  }
  return compilers[0];
}

// Thumb-1 has a prologue and an epilogue of its own in both families, and only one core here.
const Target* DrawTarget(const std::vector<const Target*>& targets, Random& random) {
  const auto thumb1 = std::ranges::find(targets, Architecture::kV6M, &Target::architecture);
  return thumb1 != targets.end() && random.Percent(15) ? *thumb1 : random.Pick(targets);
}

// Whether its code can call, and be called by, that of another compiler.
bool CanBeMixed(const Config& config) {
  return LastFlag(config.flags, {"-mabi=", "-flto", "-fsanitize=kcfi", "-mfp16-format="}).empty();
}

class FramesFuzzer {
 public:
  FramesFuzzer(const FuzzOptions& options, ProgramCounts& counts, Progress& progress)
      : options_(options), counts_(counts), progress_(progress) {}

  Result<Report> Run() {
    for (uint64_t first = 0, size = 0; (size = options_.RoundSize(first)) != 0; first += size) {
      // After Ctrl-C, the failures that were being triaged stay in `unjudged_`.
      if (const Status status = Round(first, size); !status.ok() && !Interrupted())
        return status.error();
    }
    if (unjudged_ != 0) {
      report_.ledger.AddDoubt(fmt::format("frames: the run ended with {} not yet judged",
                                          Plural(unjudged_, "failure")));
    }
    counts_.Drop("failure", "not yet judged when the run ended", unjudged_);
    return report_;
  }

 private:
  Result<Batch> MakeBatch(const Target& target, const Config& config, Random& random) const {
    Batch batch = {&target, config};
    Dialect& dialect = batch.suite.dialect;
    ASSIGN_OR_RETURN(dialect, FindDialect(target, config));
    if (config.compiler.is_gcc() && dialect.reserved == 0 &&
        random.Percent(kGlobalRegisterPercent)) {
      constexpr int kCandidates[] = {4, 5, 8, 9, 10};
      dialect.global_register = random.Pick(kCandidates);
    } else if (random.Percent(kSplitPercent) && CanBeMixed(config)) {
      Words flags = {"-O1"};
      Append(flags, SemanticFlags(config.flags));
      batch.partner = options_.configs.empty() ? MakeConfig(DrawCompiler(random), flags)
                                               : random.Pick(options_.configs);
      batch.suite.split = batch.partner->compiler.name != config.compiler.name &&
                          SemanticFlags(batch.partner->flags) == SemanticFlags(config.flags) &&
                          CanBeMixed(*batch.partner);
    }
    dialect.alone = !batch.suite.split;
    dialect.jumps = dialect.global_register == 0 && random.Percent(kJumpsPercent);
    batch.suite.functions = GenerateFunctions(dialect, kFunctionsPerFile, random);
    for (size_t i = 0; i < kFunctionsPerFile * kInputsPerFunction; ++i) {
      batch.suite.tests.push_back({i / kInputsPerFunction, random.Word()});
    }
    return batch;
  }

  Result<Attempt> Try(uint64_t index) const {
    Random random(options_.seed, index);
    const Target& target = *DrawTarget(options_.targets, random);
    const std::vector<Config>& given = options_.configs;
    const Draw draw = given.empty() ? DrawConfig(target, DrawCompiler(random), refusals_, random)
                                    : Draw{given[index % given.size()]};
    // Uncommon flags are drawn afresh for each file, so they are no part of the build's name.
    const Item build = BuildItem(target.name, draw.plain.label);
    Attempt attempt;
    ASSIGN_OR_RETURN(const Batch batch, MakeBatch(target, draw.Whole(), random));
    ASSIGN_OR_RETURN(attempt.result, RunBatch(batch, known_crashes_));
    const BatchResult& result = attempt.result;
    if (result.rejection.empty()) {
      if (result.checked > result.failures.size()) {
        attempt.ledger.Check(build);
      } else {
        attempt.ledger.Skip(build, "no function passed its tests");
      }
      return attempt;
    }
    const bool by_partner = result.partner_rejected && batch.partner && !given.empty();
    attempt.ledger.Skip(by_partner ? BuildItem(target.name, batch.partner->label) : build,
                        result.rejection);
    for (const Words& extra : draw.extras) {
      ASSIGN_OR_RETURN(const bool accepted, AcceptsFlags(target, WithFlags(draw.plain, extra)));
      if (!accepted) attempt.refusals.insert(RefusalKey(target, draw.plain, extra));
    }
    return attempt;
  }

  Status Round(uint64_t first, uint64_t size) {
    std::vector<Result<Attempt>> attempts(size, Attempt());
    ParallelFor(size, options_.jobs, [&](size_t i) {
      if (!options_.OutOfTime()) attempts[i] = Try(first + i);
    });
    std::vector<FailedTest> failures;
    for (Result<Attempt>& attempt : attempts) {
      // Ctrl-C ends a file's build with an error. That file is not counted.
      if (!attempt.ok() && Interrupted()) continue;
      if (!attempt.ok()) return attempt.error();
      BatchResult& result = attempt->result;
      refusals_.merge(attempt->refusals);
      counts_.Add(attempt->ledger);
      counts_.Drop("function", "a compiler refused it, or a failure in its file was in the way",
                   result.not_run);
      if (result.checked != 0) ++report_.stats.programs;
      report_.stats.counts["functions"] += result.checked;
      report_.stats.counts["duplicates"] += result.repeats;
      report_.stats.measures["rejected_files"] += result.rejection.empty() ? 0 : 1;
      std::ranges::move(result.failures, std::back_inserter(failures));
    }
    ShowProgress();
    return TriageFailures(std::move(failures));
  }

  bool IsKnown(const FailedTest& failed_test) const {
    return std::ranges::any_of(
        patterns_, [&](const auto& known) { return known.second.Matches(failed_test); });
  }

  // Failures from different files are triaged at the same time, since they are seldom the same bug.
  Status TriageFailures(std::vector<FailedTest> failures) {
    const size_t width = options_.runs ? 4 : options_.jobs;
    // While this is above zero, the run cannot end as clean.
    unjudged_ += failures.size();
    while (!Interrupted() && (!options_.OutOfTime() || report_.findings.empty())) {
      const size_t known = std::erase_if(
          failures, [&](const FailedTest& failed_test) { return IsKnown(failed_test); });
      report_.stats.counts["duplicates"] += known;
      unjudged_ -= known;
      counts_.Drop("failure", "like an earlier one, so not judged again", known);
      std::vector<FailedTest> group;
      std::erase_if(failures, [&](const FailedTest& failed_test) {
        const auto alike = [&](const FailedTest& other) {
          return other.batch.config.label == failed_test.batch.config.label ||
                 (!failed_test.crash.empty() && other.crash == failed_test.crash);
        };
        if (group.size() == width || std::ranges::any_of(group, alike)) return false;
        group.push_back(failed_test);
        return true;
      });
      if (group.empty()) break;
      std::vector<Result<TriageResult>> results(group.size(), Error{});
      ParallelFor(group.size(), options_.jobs, [&](size_t i) { results[i] = Triage(group[i]); });
      for (size_t i = 0; i < group.size(); ++i) {
        if (!results[i].ok()) return results[i].error();
        RETURN_IF_ERROR(Record(group[i], *results[i]));
        --unjudged_;
        if (results[i]->reduced) continue;
        // Then the file's own main is likely what is wrong, and all its tests fail alike.
        const size_t alike = std::erase_if(failures, [&](const FailedTest& failed_test) {
          return failed_test.batch.config.label == group[i].batch.config.label &&
                 failed_test.symptom == group[i].symptom;
        });
        unjudged_ -= alike;
        counts_.Drop("failure", "like an earlier one, so not judged again", alike);
      }
    }
    return Ok();
  }

  bool IsReported(const std::string& signature) const {
    return std::ranges::count(report_.findings, signature, &Finding::signature) != 0;
  }

  Result<TriageResult> Triage(const FailedTest& failed_test) const {
    TriageResult triaged;
    ASSIGN_OR_RETURN(triaged.reduced, Reduce(failed_test, !options_.configs.empty()));
    if (!triaged.reduced || IsReported(triaged.reduced->signature)) return triaged;
    const Reduced& reduced = *triaged.reduced;
    ASSIGN_OR_RETURN(const Judgement judgement,
                     CrossCheck(reduced.program, {reduced.trial}, 1, true));
    if (judgement.suspects.empty()) {
      triaged.dismissal = judgement.doubt.empty() ? "other compilers do the same" : judgement.doubt;
      return triaged;
    }
    triaged.suspect = judgement.suspects[0];
    Investigation& investigation = triaged.investigation;
    RETURN_IF_ERROR(
        FindVersions(reduced.program, reduced.trial.config, reduced.failure, 1, investigation));
    ASSIGN_OR_RETURN(investigation.pass,
                     FindFailingPass(reduced.program, reduced.trial, reduced.failure));
    return triaged;
  }

  Status Record(const FailedTest& failed_test, const TriageResult& triaged) {
    if (!triaged.reduced) {
      ++report_.stats.counts["unrepeatable_failures"];
      counts_.Drop("failure", "it does not repeat alone");
      progress_.Say(fmt::format("dropped: a failure that does not repeat alone ({}, {})",
                                failed_test.batch.target->name, failed_test.batch.config.label));
      return Ok();
    }
    const Reduced& reduced = *triaged.reduced;
    Learn(reduced, triaged.investigation);
    if (!triaged.dismissal.empty()) {
      ++report_.stats.counts["dismissed_failures"];
      counts_.Drop("failure", "no compiler is blamed: see " + (options_.out / "dropped").string());
      ASSIGN_OR_RETURN(const Path kept, KeepDismissed(reduced));
      progress_.Say(fmt::format("dropped: {} ({}, {}): {}", triaged.dismissal,
                                failed_test.batch.target->name, reduced.batch.config.label,
                                kept.string()));
    } else if (IsReported(reduced.signature) || SharesItsCause(triaged)) {
      ++report_.stats.counts["duplicates"];
    } else {
      Finding finding = DescribeSuspect(reduced.program, *triaged.suspect);
      finding.signature = reduced.signature;
      AddInvestigation(triaged.investigation, finding);
      RETURN_IF_ERROR(SaveSuspect(options_.out, reduced.program, *triaged.suspect, finding));
      progress_.Say(
          fmt::format("found: {} ({}, {})", finding.title, finding.target, finding.scope));
      report_.findings.push_back(std::move(finding));
    }
    ShowProgress();
    return Ok();
  }

  // It may show a fault of the generator, or a bug that the other compilers share.
  Result<Path> KeepDismissed(const Reduced& reduced) const {
    const Path folder = options_.out / "dropped" / reduced.signature;
    for (const SourceFile& file : Render(reduced.batch.suite).files)
      RETURN_IF_ERROR(WriteFile(folder / file.name, file.text));
    return folder;
  }

  // Different programs with one failing pass in the same versions. GCC has too few versions, and
  // too coarse switches, for that to mean much unless the symptom is as rare as this one.
  bool SharesItsCause(const TriageResult& triaged) {
    const Investigation& investigation = triaged.investigation;
    const Symptom symptom = triaged.reduced->failure.symptom;
    const bool clang = triaged.reduced->batch.config.compiler.is_clang();
    if (investigation.pass.empty() || symptom == Symptom::kCrash ||
        (!clang && symptom != Symptom::kInterrupt))
      return false;
    return !causes_.emplace(investigation.pass, investigation.failing, symptom).second;
  }

  void Learn(const Reduced& reduced, const Investigation& investigation) {
    Pattern pattern = reduced.pattern;
    pattern.compilers.insert(investigation.failing.begin(), investigation.failing.end());
    if (!pattern.crash.empty()) known_crashes_.emplace(pattern.crash, pattern.features);
    const auto [first, end] = patterns_.equal_range(reduced.signature);
    if (first != end) pattern = Generalise(std::prev(end)->second, pattern);
    patterns_.emplace(reduced.signature, std::move(pattern));
  }

  void ShowProgress() {
    progress_.Update(options_.StatusLine(
        "frames", Plural(report_.stats.counts["functions"], "function"), report_));
  }

  const FuzzOptions& options_;
  ProgramCounts& counts_;
  Progress& progress_;
  Report report_;
  size_t unjudged_ = 0;  // Failed tests.
  Refusals refusals_;
  std::set<std::tuple<std::string, Words, Symptom>> causes_;
  KnownCrashes known_crashes_;
  std::multimap<std::string, Pattern> patterns_;  // By signature.
};

}  // namespace

Result<Report> Fuzz(const FuzzOptions& options, ProgramCounts& counts, Progress& progress) {
  return FramesFuzzer(options, counts, progress).Run();
}

}  // namespace ctxfuzz::programs::frames
