#include <algorithm>

#include "bench/compilers/formats.h"
#include "bench/compilers/scenarios.h"

namespace ctxfuzz::bench {
namespace {

// The first cell of a row is aligned left. A row of two cells is a label and a remark.
Words Align(const std::vector<Words>& rows) {
  std::vector<size_t> widths(rows[0].size());
  for (const Words& row : rows) {
    for (size_t i = 0; i < (row.size() == 2 ? 1 : row.size()); ++i) {
      widths[i] = std::max(widths[i], row[i].size());
    }
  }
  Words lines;
  for (const Words& row : rows) {
    std::string line = fmt::format("  {:<{}}", row[0], widths[0]);
    for (size_t i = 1; i < row.size(); ++i) line += fmt::format("  {:>{}}", row[i], widths[i]);
    lines.push_back(line);
  }
  return lines;
}

Words Headings(const Entry& entry, const Words& more) {
  Words headings = {""};
  for (const Score& score : entry.scores) {
    headings.push_back(std::ranges::find(AllScenarios(), score.scenario, &Scenario::name)->heading);
  }
  Append(headings, more);
  return headings;
}

Words FigureRow(const Entry& entry, std::string_view key) {
  if (!entry.failure.empty()) return {entry.compiler, entry.failure};
  Words row = {entry.compiler};
  for (const Score& score : entry.scores) row.push_back(FormatFigure(score.Figure(key)));
  const std::optional<double> seconds = entry.Figure("compile_seconds");
  Append(row, {FormatFigure(entry.Figure("code_bytes")),
               seconds ? fmt::format("{:.2f}s", *seconds) : "-"});
  return row;
}

Words RatioRow(const Entry& entry, const Entry& baseline, std::string_view key) {
  Words row = {entry.compiler};
  for (const Score& score : entry.scores) {
    row.push_back(FormatRatio(Ratio(score.Figure(key), baseline.Figure(score.scenario, key))));
  }
  Append(row, {FormatRatio(Ratio(entry.Figure("code_bytes"), baseline.Figure("code_bytes"))),
               FormatRatio(MeanRatio(entry, baseline, key))});
  return row;
}

Words Tables(const Results& results, const std::string& target, const Metric& metric) {
  std::vector<Words> figures = {Headings(results.entries[0], {"bytes", "compile"})};
  std::vector<Words> ratios = {Headings(results.entries[0], {"bytes", "geomean"})};
  std::string against = "the baseline file";
  bool known = false;
  bool scored = false;
  for (const Entry& entry : results.entries) {
    if (entry.target != target) continue;
    figures.push_back(FigureRow(entry, metric.key));
    known |= entry.Figure(metric.key).has_value();
    scored |= entry.Figure("instructions").has_value();
    const Entry* baseline = results.BaselineOf(entry);
    if (baseline == &entry) against = entry.compiler;
    if (baseline != nullptr && baseline != &entry && entry.failure.empty()) {
      ratios.push_back(RatioRow(entry, *baseline, metric.key));
    }
  }
  if (scored && !known) return {fmt::format("{}: no {} for this core", target, metric.title), ""};
  Words lines = {fmt::format("{}: {}", target, metric.title)};
  const size_t figure_rows = figures.size();
  // Aligned together, so that the columns of both are the same.
  if (ratios.size() > 1) figures.insert(figures.end(), ratios.begin(), ratios.end());
  Append(lines, Align(figures));
  if (ratios.size() > 1) {
    lines.insert(lines.begin() + 1 + static_cast<ptrdiff_t>(figure_rows),
                 {"", fmt::format("  ratios to {}; lower is better", against)});
  }
  lines.emplace_back();
  return lines;
}

}  // namespace

Words FormatTables(const Results& results, const Words& metrics) {
  Words lines;
  for (const std::string& target : results.Targets()) {
    for (const Metric& metric : kMetrics) {
      if (HasWord(metrics, metric.key)) Append(lines, Tables(results, target, metric));
    }
  }
  for (const Entry& entry : results.entries) {
    for (const Score& score : entry.scores) {
      const std::string line =
          fmt::format("{} was not measured: {}", score.scenario, score.problem);
      if (entry.failure.empty() && !score.problem.empty() && !HasWord(lines, line)) {
        lines.push_back(line);
      }
    }
  }
  return lines;
}

}  // namespace ctxfuzz::bench
