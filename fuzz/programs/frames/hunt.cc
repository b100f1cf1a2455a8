// A common bug fails in most files, and reducing a failure costs as much as twenty files. So each
// reduced failure leaves a pattern, and later ones that match it are only counted.
#include "fuzz/programs/frames/hunt.h"

#include <algorithm>

#include "base/parallel.h"
#include "fuzz/programs/describe.h"
#include "fuzz/programs/frames/flags.h"
#include "fuzz/programs/frames/generate.h"
#include "fuzz/programs/frames/triage.h"
#include "fuzz/programs/investigate.h"
#include "fuzz/programs/stored.h"
#include "fuzz/programs/witnesses.h"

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

// What became of a lead.
struct Resolution {
  std::optional<Reduced> reduced;
  std::optional<Accusation> accusation;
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

class Hunter {
 public:
  Hunter(const Campaign& campaign, Tally& tally, Progress& progress)
      : campaign_(campaign), tally_(tally), progress_(progress) {}

  Result<Report> Run() {
    for (uint64_t first = 0, size = 0; (size = campaign_.RoundSize(first)) != 0; first += size) {
      // After Ctrl-C, the failures that were being followed stay in `unjudged_`.
      if (const Status status = Round(first, size); !status.ok() && !Interrupted())
        return status.error();
    }
    if (unjudged_ != 0) {
      report_.ledger.AddDoubt(fmt::format("frames: the run ended with {} not yet judged",
                                          Plural(unjudged_, "failure")));
    }
    tally_.Drop("failure", "not yet judged when the run ended", unjudged_);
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
      Append(flags, MeaningFlags(config.flags));
      batch.partner = campaign_.configs.empty() ? MakeConfig(DrawCompiler(random), flags)
                                                : random.Pick(campaign_.configs);
      batch.suite.split = batch.partner->compiler.name != config.compiler.name &&
                          MeaningFlags(batch.partner->flags) == MeaningFlags(config.flags) &&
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
    Random random(campaign_.seed, index);
    const Target& target = *DrawTarget(campaign_.targets, random);
    const std::vector<Config>& given = campaign_.configs;
    const Draw draw = given.empty() ? DrawConfig(target, DrawCompiler(random), refusals_, random)
                                    : Draw{given[index % given.size()]};
    // Uncommon flags are drawn afresh for each file, so they are no part of the build's name.
    const Item build = BuildItem(target.name, draw.plain.label);
    Attempt attempt;
    ASSIGN_OR_RETURN(const Batch batch, MakeBatch(target, draw.Whole(), random));
    ASSIGN_OR_RETURN(attempt.result, RunBatch(batch, known_crashes_));
    const BatchResult& result = attempt.result;
    if (result.rejection.empty()) {
      if (result.checked > result.leads.size()) {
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
    ParallelFor(size, campaign_.jobs, [&](size_t i) {
      if (!campaign_.OutOfTime()) attempts[i] = Try(first + i);
    });
    std::vector<Lead> leads;
    for (Result<Attempt>& attempt : attempts) {
      // Ctrl-C ends a file's build with an error. That file is not counted.
      if (!attempt.ok() && Interrupted()) continue;
      if (!attempt.ok()) return attempt.error();
      BatchResult& result = attempt->result;
      refusals_.merge(attempt->refusals);
      tally_.Add(attempt->ledger);
      tally_.Drop("function", "a compiler refused it, or a failure in its file was in the way",
                  result.not_run);
      if (result.checked != 0) ++report_.stats.programs;
      report_.stats.counts["functions"] += result.checked;
      report_.stats.counts["duplicates"] += result.repeats;
      report_.stats.measures["rejected_files"] += result.rejection.empty() ? 0 : 1;
      std::ranges::move(result.leads, std::back_inserter(leads));
    }
    ShowProgress();
    return Follow(std::move(leads));
  }

  bool IsKnown(const Lead& lead) const {
    return std::ranges::any_of(patterns_,
                               [&](const auto& known) { return known.second.Matches(lead); });
  }

  // Leads from different files are followed at the same time, since they are seldom the same bug.
  Status Follow(std::vector<Lead> leads) {
    const size_t width = campaign_.runs ? 4 : campaign_.jobs;
    // While this is above zero, the run cannot end as clean.
    unjudged_ += leads.size();
    while (!Interrupted() && (!campaign_.OutOfTime() || report_.findings.empty())) {
      const size_t known = std::erase_if(leads, [&](const Lead& lead) { return IsKnown(lead); });
      report_.stats.counts["duplicates"] += known;
      unjudged_ -= known;
      tally_.Drop("failure", "like an earlier one, so not judged again", known);
      std::vector<Lead> wave;
      std::erase_if(leads, [&](const Lead& lead) {
        const auto alike = [&](const Lead& other) {
          return other.batch.config.label == lead.batch.config.label ||
                 (!lead.crash.empty() && other.crash == lead.crash);
        };
        if (wave.size() == width || std::ranges::any_of(wave, alike)) return false;
        wave.push_back(lead);
        return true;
      });
      if (wave.empty()) break;
      std::vector<Result<Resolution>> resolutions(wave.size(), Error{});
      ParallelFor(wave.size(), campaign_.jobs,
                  [&](size_t i) { resolutions[i] = Resolve(wave[i]); });
      for (size_t i = 0; i < wave.size(); ++i) {
        if (!resolutions[i].ok()) return resolutions[i].error();
        RETURN_IF_ERROR(Record(wave[i], *resolutions[i]));
        --unjudged_;
        if (resolutions[i]->reduced) continue;
        // Then the file's own main is likely what is wrong, and all its tests fail alike.
        const size_t alike = std::erase_if(leads, [&](const Lead& lead) {
          return lead.batch.config.label == wave[i].batch.config.label &&
                 lead.symptom == wave[i].symptom;
        });
        unjudged_ -= alike;
        tally_.Drop("failure", "like an earlier one, so not judged again", alike);
      }
    }
    return Ok();
  }

  bool IsReported(const std::string& signature) const {
    return std::ranges::count(report_.findings, signature, &Finding::signature) != 0;
  }

  Result<Resolution> Resolve(const Lead& lead) const {
    Resolution resolution;
    ASSIGN_OR_RETURN(resolution.reduced, Reduce(lead, !campaign_.configs.empty()));
    if (!resolution.reduced || IsReported(resolution.reduced->signature)) return resolution;
    const Reduced& reduced = *resolution.reduced;
    ASSIGN_OR_RETURN(const Judgement judgement, Judge(reduced.program, {reduced.trial}, 1, true));
    if (judgement.accusations.empty()) {
      resolution.dismissal =
          judgement.doubt.empty() ? "other compilers do the same" : judgement.doubt;
      return resolution;
    }
    resolution.accusation = judgement.accusations[0];
    Investigation& investigation = resolution.investigation;
    RETURN_IF_ERROR(
        FindVersions(reduced.program, reduced.trial.config, reduced.failure, 1, investigation));
    ASSIGN_OR_RETURN(investigation.pass,
                     FindGuiltyPass(reduced.program, reduced.trial, reduced.failure));
    return resolution;
  }

  Status Record(const Lead& lead, const Resolution& resolution) {
    if (!resolution.reduced) {
      ++report_.stats.counts["unrepeatable_failures"];
      tally_.Drop("failure", "it does not repeat alone");
      progress_.Say(fmt::format("dropped: a failure that does not repeat alone ({}, {})",
                                lead.batch.target->name, lead.batch.config.label));
      return Ok();
    }
    const Reduced& reduced = *resolution.reduced;
    Learn(reduced, resolution.investigation);
    if (!resolution.dismissal.empty()) {
      ++report_.stats.counts["dismissed_failures"];
      tally_.Drop("failure", "no compiler is blamed: see " + (campaign_.out / "dropped").string());
      ASSIGN_OR_RETURN(const Path kept, KeepDismissed(reduced));
      progress_.Say(fmt::format("dropped: {} ({}, {}): {}", resolution.dismissal,
                                lead.batch.target->name, reduced.batch.config.label,
                                kept.string()));
    } else if (IsReported(reduced.signature) || SharesItsCause(resolution)) {
      ++report_.stats.counts["duplicates"];
    } else {
      Finding finding = DescribeAccusation(reduced.program, *resolution.accusation);
      finding.signature = reduced.signature;
      AddInvestigation(resolution.investigation, finding);
      RETURN_IF_ERROR(
          SaveAccusation(campaign_.out, reduced.program, *resolution.accusation, finding));
      progress_.Say(
          fmt::format("found: {} ({}, {})", finding.title, finding.target, finding.scope));
      report_.findings.push_back(std::move(finding));
    }
    ShowProgress();
    return Ok();
  }

  // It may show a fault of the generator, or a bug that the witnesses share.
  Result<Path> KeepDismissed(const Reduced& reduced) const {
    const Path folder = campaign_.out / "dropped" / reduced.signature;
    for (const SourceFile& file : Render(reduced.batch.suite).files)
      RETURN_IF_ERROR(WriteFile(folder / file.name, file.text));
    return folder;
  }

  // Different programs with one guilty pass in the same versions. GCC has too few versions, and
  // too coarse switches, for that to mean much unless the symptom is as rare as this one.
  bool SharesItsCause(const Resolution& resolution) {
    const Investigation& investigation = resolution.investigation;
    const Symptom symptom = resolution.reduced->failure.symptom;
    const bool clang = resolution.reduced->batch.config.compiler.is_clang();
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
    progress_.Update(campaign_.StatusLine(
        "frames", Plural(report_.stats.counts["functions"], "function"), report_));
  }

  const Campaign& campaign_;
  Tally& tally_;
  Progress& progress_;
  Report report_;
  size_t unjudged_ = 0;  // Leads.
  Refusals refusals_;
  std::set<std::tuple<std::string, Words, Symptom>> causes_;
  KnownCrashes known_crashes_;
  std::multimap<std::string, Pattern> patterns_;  // By signature.
};

}  // namespace

Result<Report> Hunt(const Campaign& campaign, Tally& tally, Progress& progress) {
  return Hunter(campaign, tally, progress).Run();
}

}  // namespace ctxfuzz::programs::frames
