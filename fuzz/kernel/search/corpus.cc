#include "fuzz/kernel/search/corpus.h"

#include <algorithm>

#include "base/hash.h"
#include "fuzz/kernel/search/evidence.h"
#include "fuzz/kernel/search/worker.h"

namespace ctxfuzz {

Result<std::vector<CorpusEntry>> ReadCorpus(const Path& folder) {
  std::vector<CorpusEntry> entries;
  std::error_code error;
  for (const auto& file : std::filesystem::recursive_directory_iterator(folder, error)) {
    const Result<std::string> bytes = ReadFile(file.path());
    // Another worker's file may have been renamed, or a folder may hold more.
    if (!bytes.ok() && (!Exists(file.path()) || file.is_directory())) continue;
    if (!bytes.ok()) return bytes.error();
    Decode({reinterpret_cast<const uint8_t*>(bytes->data()), bytes->size()},
           entries.emplace_back(CorpusEntry{file.path()}).sequence);
  }
  if (error && Exists(folder))
    return Fail("cannot read '{}': {}", folder.string(), error.message());
  std::ranges::sort(entries, {}, [](const CorpusEntry& entry) {
    return std::pair(entry.sequence.size(), entry.path);
  });
  return entries;
}

Status AddToCorpus(const Path& folder, const Sequence& sequence) {
  const std::span<const uint8_t> bytes = Encode(sequence);
  const std::string_view content(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  return WriteFile(folder / HexHash(content), content);
}

Status MinimizeCorpus(const KernelUnderTest& kernel, const std::vector<KernelBuild>& builds,
                      const SearchOptions& options, Report& report) {
  ASSIGN_OR_RETURN(std::vector<CorpusEntry> entries, ReadCorpus(SequenceFolder(options.corpus)));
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
    RecordChecks(build, runner->counts(), report.ledger);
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
