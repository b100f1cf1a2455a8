#include "fuzz/kernel/search/line_coverage.h"

#include <nlohmann/json.hpp>

#include "base/resources.h"

namespace ctxfuzz {

Result<LineCoverage> MeasureLineCoverage(const std::vector<KernelBuild>& builds,
                                         const std::vector<BuildStats>& per_build) {
  ASSIGN_OR_RETURN(const Path resources, ResourceDirectory());
  std::map<std::string, FileCoverage> spelled;
  for (size_t i = 0; i < builds.size(); ++i) {
    const Image& image = *builds[i].image;
    const std::set<uint32_t>& executed = per_build[i].executed;
    for (const LineRange& range : image.LineRanges()) {
      const auto next = executed.lower_bound(range.begin);
      spelled[range.line.file].lines[range.line.line] |=
          next != executed.end() && *next < range.end;
      if (range.begin != range.end) spelled[range.line.file].linked.insert(range.line.line);
    }
    for (const SourceFrame& start : image.FunctionStarts()) {
      spelled[start.line.file].functions.insert(start.line.line);
    }
  }
  LineCoverage coverage;
  for (auto& [name, part] : spelled) {
    const Path path = Path(name).lexically_normal();
    // The C library was built elsewhere.
    if (part.lines.empty() || !Exists(path) || IsWithin(path, resources / "guest/harness") ||
        IsWithin(path, resources / "guest/runtime")) {
      continue;
    }
    FileCoverage& file = coverage[path];
    for (const auto& [line, ran] : part.lines) file.lines[line] |= ran;
    file.linked.merge(part.linked);
    file.functions.merge(part.functions);
  }
  return coverage;
}

CodeCoverage TotalOf(const LineCoverage& coverage) {
  CodeCoverage total;
  for (const auto& [path, file] : coverage) {
    if (path.parent_path().filename() == "bindings" && IsWithin(path, CacheDirectory())) continue;
    std::map<int, bool> functions;
    for (const auto& [line, ran] : file.lines) {
      ++total.lines;
      total.lines_run += ran;
      const auto after = file.functions.upper_bound(line);
      if (after != file.functions.begin()) functions[*std::prev(after)] |= ran;
    }
    total.functions += functions.size();
    for (const auto& [line, ran] : functions) total.functions_run += ran;
  }
  return total;
}

Json CoverageToJson(const LineCoverage& coverage) {
  Json json = {{"format", 1}, {"files", Json::array()}};
  for (const auto& [path, file] : coverage) {
    Json entry = {{"path", path.string()}};
    for (const auto& [number, ran] : file.lines) entry["lines"][std::to_string(number)] = ran;
    json["files"].push_back(entry);
  }
  return json;
}

}  // namespace ctxfuzz
