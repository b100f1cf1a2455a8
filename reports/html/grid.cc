#include <set>

#include "reports/html/sections.h"

namespace ctxfuzz {
namespace {

constexpr size_t kMaxSkipped = 200;

struct Cell {
  std::set<std::string> checked;
  std::set<std::string> skipped;
  std::set<std::string> signatures;
};

View CellView(const Cell& cell) {
  Words parts;
  if (!cell.signatures.empty()) parts.push_back(Plural(cell.signatures.size(), "finding"));
  if (!cell.checked.empty()) parts.push_back(Plural(cell.checked.size(), "build"));
  if (!cell.skipped.empty()) parts.push_back(WithCommas(cell.skipped.size()) + " skipped");
  std::string state = cell.skipped.empty() ? "untried" : "skipped";
  if (!cell.checked.empty()) state = "clean";
  if (!cell.signatures.empty()) state = "failed";
  return {{{"state", state},
           {"text", parts.empty() ? "not tried" : Join(parts, ", ")},
           {"signatures", Join({cell.signatures.begin(), cell.signatures.end()}, "\n")}}};
}

}  // namespace

View GridView(const std::vector<BuildRecord>& builds) {
  View grid;
  std::set<std::string> targets;
  std::map<std::string, std::map<std::string, Cell>> rows;
  for (const BuildRecord& build : builds) {
    targets.insert(build.target);
    Cell& cell = rows[build.compiler.substr(0, build.compiler.find(" -"))][build.target];
    if (build.outcome != kBuildSkipped) cell.checked.insert(build.compiler);
    if (build.outcome == kBuildFailed) cell.signatures.insert(build.detail);
    if (build.outcome == kBuildSkipped && cell.skipped.insert(build.compiler).second &&
        grid.lists["skipped"].size() < kMaxSkipped) {
      grid.lists["skipped"].push_back(
          {{{"target", build.target}, {"compiler", build.compiler}, {"reason", build.detail}}});
    }
  }
  for (const std::string& target : targets) grid.lists["targets"].push_back({{{"name", target}}});
  for (auto& [compiler, cells] : rows) {
    View row = {{{"name", compiler}}};
    for (const std::string& target : targets) row.lists["cells"].push_back(CellView(cells[target]));
    grid.lists["compilers"].push_back(std::move(row));
  }
  return grid;
}

}  // namespace ctxfuzz
