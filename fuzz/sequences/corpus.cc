#include "fuzz/sequences/corpus.h"

#include <functional>
#include <map>
#include <nlohmann/json.hpp>

#include "base/resources.h"
#include "fuzz/sequences/stored.h"
#include "fuzz/sequences/worker.h"

namespace ctxfuzz {

Status MinimizeCorpus(const std::vector<SubjectBuild>& builds, const Path& corpus, Report& report) {
  struct Entry {
    Path path;
    Sequence sequence;
    bool needed = false;
  };
  std::vector<Entry> entries;
  std::error_code error;
  for (const auto& file : std::filesystem::directory_iterator(SequenceFolder(corpus), error)) {
    ASSIGN_OR_RETURN(const std::string bytes, ReadFile(file.path()));
    Decode({reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()},
           entries.emplace_back(Entry{file.path()}).sequence);
  }
  std::ranges::sort(
      entries, {}, [](const Entry& entry) { return std::pair(entry.sequence.size(), entry.path); });
  for (const SubjectBuild& build : builds) {
    std::array<uint8_t, FeatureSet::kCounters> counters;
    FeatureSet features;
    ASSIGN_OR_RETURN(const std::unique_ptr<Runner> runner, build.Open({.coverage = counters}));
    // What an earlier build needs is kept anyway, so it goes first.
    std::stable_partition(entries.begin(), entries.end(), std::mem_fn(&Entry::needed));
    for (Entry& entry : entries) {
      counters = {};
      runner->Run(entry.sequence);
      entry.needed |= features.Add(counters) != 0;
    }
    AddCounts(report.stats, runner->counts());
  }
  size_t kept = 0;
  for (const Entry& entry : entries) {
    if (entry.needed || !std::filesystem::remove(entry.path, error)) ++kept;
  }
  report.notes.push_back(fmt::format("kept {} of {}", kept, Plural(entries.size(), "sequence")));
  return Ok();
}

Status WriteLineCoverage(const std::vector<SubjectBuild>& builds,
                         const std::vector<BuildYield>& yields, const Path& path) {
  ASSIGN_OR_RETURN(const Path resources, ResourceDirectory());
  std::map<Path, std::map<int, bool>> files;
  for (size_t i = 0; i < builds.size(); ++i) {
    const Image& image = *builds[i].image;
    for (const Symbol& function : image.symbols()) {
      if (!function.is_function || function.weak) continue;
      const uint32_t step = function.thumb ? 2 : 4;
      for (uint32_t pc = function.address; pc < function.address + function.size; pc += step) {
        const std::optional<SourceLine> line = image.IsData(pc) ? std::nullopt : image.LineAt(pc);
        if (line)
          files[Path(line->file).lexically_normal()][line->line] |= yields[i].executed.contains(pc);
      }
    }
  }
  Json json = {{"format", 1}, {"files", Json::array()}};
  for (const auto& [file, lines] : files) {
    // The C library was built elsewhere.
    if (!Exists(file) || IsWithin(file, resources / "guest/harness") ||
        IsWithin(file, resources / "guest/runtime")) {
      continue;
    }
    Json entry = {{"path", file.string()}};
    for (const auto& [number, ran] : lines) entry["lines"][std::to_string(number)] = ran;
    json["files"].push_back(entry);
  }
  if (const auto& monitors = builds[0].traits.monitors) {
    std::vector<uint8_t> taken(monitor::Monitor(monitors->models).transition_count());
    for (const BuildYield& yield : yields) AddMarks(taken, yield.transitions_taken);
    for (const Drawing& drawing : monitor::DrawRules(monitors->models, taken)) {
      json["monitors"].push_back(DrawingToJson(drawing));
    }
  }
  return WriteFile(path, FormatJson(json));
}

}  // namespace ctxfuzz
