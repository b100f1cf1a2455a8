#include "fuzz/kernel/search/corpus.h"

#include <algorithm>

#include "base/hash.h"
#include "fuzz/kernel/input/format1.h"
#include "fuzz/kernel/input/text.h"
#include "fuzz/kernel/search/worker.h"

namespace ctxfuzz {

namespace {

constexpr char kFormat1Folder[] = "sequences-1";
constexpr char kFormat2Folder[] = "sequences-2";

Status ReadCorpusFolder(const Path& folder, Corpus& corpus) {
  if (!Exists(folder)) return Ok();
  std::error_code error;
  for (const auto& file : std::filesystem::recursive_directory_iterator(folder, error)) {
    // Another worker may be writing it.
    if (file.path().extension() == ".partial" || file.is_directory()) continue;
    ASSIGN_OR_RETURN(const std::string content, ReadFile(file.path()));
    Result<Sequence> sequence = folder.filename() == kFormat1Folder
                                    ? MigrateFormat1(content)
                                    : ParseSequence(content, file.path().string());
    if (sequence.ok() && CoresOf(*sequence) > 1)
      sequence = Fail("{}: it is for several cores", file.path().string());
    if (sequence.ok()) {
      corpus.entries.push_back({file.path(), *std::move(sequence)});
    } else {
      corpus.damaged.push_back(sequence.error().message);
    }
  }
  return error ? Fail("cannot read '{}': {}", folder.string(), error.message()) : Ok();
}

}  // namespace

Result<Corpus> ReadCorpus(const Path& folder) {
  Corpus corpus;
  for (const char* name : {kFormat1Folder, kFormat2Folder}) {
    RETURN_IF_ERROR(ReadCorpusFolder(folder / name, corpus));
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
  ASSIGN_OR_RETURN(Corpus corpus, ReadCorpus(options.corpus));
  std::vector<CorpusEntry>& entries = corpus.entries;
  for (const std::string& why : corpus.damaged)
    report.ledger.AddGap("kept, though it was not run: " + why);
  std::set<Path> needed;
  std::set<Path> failing;
  for (const KernelBuild& build : builds) {
    std::array<uint8_t, FeatureSet::kCounters> counters;
    FeatureSet features;
    Mutes mutes(kernel, build, options.muted);
    ASSIGN_OR_RETURN(const std::unique_ptr<Runner> runner, build.Open({.coverage = counters}));
    // What an earlier build needs is kept anyway, so it goes first.
    std::stable_partition(entries.begin(), entries.end(),
                          [&](const CorpusEntry& entry) { return needed.contains(entry.path); });
    for (const CorpusEntry& entry : entries) {
      counters = {};
      const bool fails = runner->Run(entry.sequence).has_value();
      if (fails && !mutes.Match(entry.sequence)) failing.insert(entry.path);
      if (fails || features.Add(counters) != 0) needed.insert(entry.path);
    }
    AddCounts(report.stats, runner->counts());
    RecordChecks(build.item(), runner->counts(), report.ledger);
  }
  for (const CorpusEntry& entry : entries) {
    std::error_code error;
    if (!needed.contains(entry.path)) std::filesystem::remove(entry.path, error);
    if (error) return Fail("cannot delete '{}': {}", entry.path.string(), error.message());
  }
  report.notes.push_back(
      fmt::format("kept {} of {}", needed.size(), Plural(entries.size(), "sequence")));
  if (!failing.empty()) {
    report.ledger.AddDoubt(fmt::format("{} of the corpus failed. Run without --minimize to see how",
                                       Plural(failing.size(), "sequence")));
  }
  return Ok();
}

}  // namespace ctxfuzz
