#include "fuzz/kernel/search/corpus.h"

#include <algorithm>

#include "base/hash.h"
#include "base/interrupt.h"
#include "fuzz/kernel/input/format1.h"
#include "fuzz/kernel/input/text.h"
#include "fuzz/kernel/triage/mutes.h"

namespace ctxfuzz {

namespace {

constexpr char kFormat1Folder[] = "sequences-1";
constexpr char kFormat2Folder[] = "sequences-2";

Status ReadCorpusFolder(const Path& folder, int cores, Corpus& corpus) {
  if (!Exists(folder)) return Ok();
  std::error_code error;
  for (const auto& file : std::filesystem::recursive_directory_iterator(folder, error)) {
    // Another worker may be writing it.
    if (file.path().extension() == ".partial" || file.is_directory()) continue;
    ASSIGN_OR_RETURN(const std::string content, ReadFile(file.path()));
    Result<Sequence> sequence = folder.filename() == kFormat1Folder
                                    ? MigrateFormat1(content)
                                    : ParseSequence(content, file.path().string());
    // It is of use to another search, so it is neither run nor dropped.
    if (sequence.ok() && CoresOf(*sequence) > cores) continue;
    if (sequence.ok()) {
      corpus.entries.push_back({file.path(), *std::move(sequence)});
    } else {
      corpus.damaged.push_back(sequence.error().message);
    }
  }
  return error ? Fail("cannot read '{}': {}", folder.string(), error.message()) : Ok();
}

}  // namespace

Result<Corpus> ReadCorpus(const Path& folder, int cores) {
  Corpus corpus;
  for (const char* name : {kFormat1Folder, kFormat2Folder}) {
    RETURN_IF_ERROR(ReadCorpusFolder(folder / name, cores, corpus));
  }
  std::ranges::sort(corpus.entries, {}, [](const CorpusEntry& entry) {
    return std::pair<size_t, const Path&>(entry.sequence.steps.size(), entry.path);
  });
  return corpus;
}

Status AddToCorpus(const Path& folder, const Sequence& sequence) {
  const std::string text = FormatSequence(sequence);
  return WriteFile(folder / kFormat2Folder / HexHash(text), text);
}

Status MinimizeCorpus(const KernelUnderTest& kernel, const std::vector<KernelBuild>& builds,
                      const SearchOptions& options, Report& report) {
  ASSIGN_OR_RETURN(Corpus corpus, ReadCorpus(options.corpus, builds[0].cores()));
  std::vector<CorpusEntry>& entries = corpus.entries;
  for (const std::string& why : corpus.damaged)
    report.ledger.AddGap("kept, though it was not run: " + why);
  struct Trial {
    std::unique_ptr<Coverage> coverage = std::make_unique<Coverage>();
    std::unique_ptr<Runner> runner;
    std::unique_ptr<Mutes> mutes;
  };
  std::vector<Trial> trials(builds.size());
  for (size_t i = 0; i < builds.size(); ++i) {
    ASSIGN_OR_RETURN(trials[i].runner, builds[i].Open({.coverage = trials[i].coverage.get()}));
    trials[i].mutes = std::make_unique<Mutes>(kernel, builds[i], options.muted);
  }
  size_t kept = entries.size();
  std::set<Path> failing;
  const Stopwatch stopwatch;
  for (const CorpusEntry& entry : entries) {
    if (&entry != entries.data() &&
        (Interrupted() || (options.time && stopwatch.Elapsed() > *options.time))) {
      report.ledger.AddGap("the time ended before all of the corpus had run, so the rest is kept");
      break;
    }
    bool needed = false;
    for (const Trial& trial : trials) {
      const bool fails = trial.runner->Run(entry.sequence).has_value();
      if (fails && !trial.mutes->Match(entry.sequence)) failing.insert(entry.path);
      needed |= fails || trial.coverage->KeepAll() != 0;
    }
    if (needed) continue;
    std::error_code error;
    std::filesystem::remove(entry.path, error);
    if (error) return Fail("cannot delete '{}': {}", entry.path.string(), error.message());
    --kept;
  }
  for (size_t i = 0; i < builds.size(); ++i) {
    AddCounts(report.stats, trials[i].runner->counts());
    RecordChecks(builds[i].item(), trials[i].runner->counts(), report.ledger);
  }
  report.notes.push_back(fmt::format("kept {} of {}", kept, Plural(entries.size(), "sequence")));
  if (!failing.empty()) {
    report.ledger.AddDoubt(fmt::format("{} of the corpus failed. Run without --minimize to see how",
                                       Plural(failing.size(), "sequence")));
  }
  return Ok();
}

}  // namespace ctxfuzz
