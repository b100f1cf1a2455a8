#include <algorithm>
#include <cmath>
#include <functional>
#include <set>
#include <span>

#include "bench/compilers/formats.h"
#include "bench/compilers/plot.h"
#include "bench/compilers/scenarios.h"
#include "reports/html/view.h"

namespace ctxfuzz::bench {
namespace {

// "3.1%", of a ratio of 1.031.
std::string Excess(double ratio) {
  const double percent = 100 * (ratio - 1);
  return percent > 0 && percent < 0.05 ? "under 0.1%" : fmt::format("{:.1f}%", percent);
}

// The build that is least by `measure`, and of several such the best compromise.
template <typename Measure>
View Choice(const char* title, std::vector<Ranked> builds, Measure measure) {
  std::ranges::stable_sort(builds, {}, measure);
  const Ranked& best = builds[0];
  const double least = std::invoke(measure, best);
  View view = {{{"title", title},
                {"compiler", best.entry->compiler},
                {"bytes", FormatFigure(best.bytes)},
                {"slower", best.cost == 1 ? "" : Excess(best.cost)},
                {"larger", best.size == 1 ? "" : Excess(best.size)}}};
  Words ties;
  for (const Ranked& other : std::span(builds).subspan(1)) {
    if (std::invoke(measure, other) == least) {
      ties.push_back(other.entry->compiler);
      continue;
    }
    view.texts.insert(
        {{"next", other.entry->compiler}, {"margin", Excess(std::invoke(measure, other) / least)}});
    break;
  }
  view.texts["ties"] = Join(ties, ", ");
  return view;
}

void AddAnswer(const std::vector<const Entry*>& entries, View& target) {
  const std::vector<Ranked> builds = Rank(entries, "instructions");
  for (const Entry* entry : entries) {
    if (!entry->failure.empty())
      target.lists["failures"].push_back(
          {{{"compiler", entry->compiler}, {"why", entry->failure}}});
  }
  if (builds.empty()) return;
  target.texts["alone"] = When(builds.size() == 1);
  std::vector<View>& choices = target.lists["choices"];
  choices = {Choice("Fastest", builds, &Ranked::cost), Choice("Smallest", builds, &Ranked::size),
             Choice("Best compromise", builds, &Ranked::product)};
  choices[0].texts["worse"] = "slower";
  choices[1].texts["worse"] = "larger";
  choices[2].texts["worse"] = "worse, by size multiplied by instructions";
  const std::vector<Ranked> by_cycles = Rank(entries, "estimated_cycles");
  for (const Ranked& build : by_cycles) {
    if (build.entry->compiler != choices[0].texts["compiler"] || build.cost == 1) continue;
    choices[0].texts["by_cycles"] = std::ranges::min(by_cycles, {}, &Ranked::cost).entry->compiler;
    choices[0].texts["cycles_margin"] = Excess(build.cost);
  }
  target.lists["plot"] = {PlotView(builds)};
  for (const Ranked& build : builds) {
    View row = MarkerView(builds, build);
    row.texts.insert({{"slower", build.cost == 1 ? "" : Excess(build.cost)},
                      {"larger", build.size == 1 ? "" : Excess(build.size)}});
    target.lists["ranking"].push_back(std::move(row));
  }
}

View Cell(std::optional<double> value, std::optional<double> ratio) {
  return {{{"value", FormatFigure(value)}, {"ratio", ratio ? FormatRatio(ratio) : ""}}};
}

View Table(const Results& results, const std::vector<const Entry*>& entries, const Metric& metric) {
  View table = {{{"title", std::string(metric.title)}, {"first", When(&metric == kMetrics)}}};
  for (const Entry* entry : entries) {
    const Entry* baseline = results.BaselineOf(*entry);
    const Entry& other = baseline == nullptr || baseline == entry ? Entry() : *baseline;
    const auto seconds = entry->Figure("compile_seconds");
    View row = {{{"number", std::to_string(table.lists["rows"].size() + 1)},
                 {"compiler", entry->compiler},
                 {"failure", entry->failure},
                 {"mean", FormatRatio(MeanRatio(*entry, baseline != nullptr ? *baseline : other,
                                                metric.key))},
                 {"seconds", seconds ? fmt::format("{:.2f}", *seconds) : "-"}}};
    for (const Score& score : entry->scores) {
      const auto value = score.Figure(metric.key);
      row.lists["cells"].push_back(
          Cell(value, Ratio(value, other.Figure(score.scenario, metric.key))));
    }
    const auto bytes = entry->Figure("code_bytes");
    row.lists["bytes"] = {Cell(bytes, Ratio(bytes, other.Figure("code_bytes")))};
    table.lists["rows"].push_back(row);
  }
  return table;
}

// The functions that differ, the largest difference first.
template <typename Number>
View Breakdown(const std::string& title, const std::map<std::string, Number>& before,
               const std::map<std::string, Number>& now) {
  std::map<std::string, std::pair<double, double>> both;
  for (const auto& [name, value] : before) both[name].first = value;
  for (const auto& [name, value] : now) both[name].second = value;
  std::vector<std::pair<std::string, std::pair<double, double>>> rows(both.begin(), both.end());
  const auto change = [](const auto& row) { return row.second.second - row.second.first; };
  std::erase_if(rows, [&](const auto& row) { return change(row) == 0; });
  std::ranges::stable_sort(rows, std::greater(),
                           [&](const auto& row) { return std::abs(change(row)); });
  const auto with_sign = [](double value) { return (value > 0 ? "+" : "") + FormatFigure(value); };
  View view = {{{"title", title}}, {{"functions", {}}}};
  double total = 0;
  for (const auto& row : rows) {
    total += change(row);
    const auto [was, is] = row.second;
    view.lists["functions"].push_back(
        {{{"name", row.first},
          {"before", FormatFigure(was == 0 ? std::nullopt : std::optional(was))},
          {"now", FormatFigure(is == 0 ? std::nullopt : std::optional(is))},
          {"change", with_sign(change(row))},
          {"worse", When(change(row) > 0)}}});
  }
  view.texts["total"] = with_sign(total);
  return view;
}

View Difference(const Entry& entry, const Entry& baseline, bool from_file) {
  View view = {{{"compiler", entry.compiler},
                {"baseline", baseline.compiler + (from_file ? " in the baseline file" : "")}}};
  for (const Score& score : entry.scores) {
    const Score* before = baseline.Find(score.scenario);
    if (before == nullptr || before->figures.empty() || score.figures.empty()) continue;
    view.lists["parts"].push_back(
        Breakdown(score.scenario + ", instructions", before->by_function, score.by_function));
  }
  view.lists["parts"].push_back(
      Breakdown("code, bytes", baseline.function_bytes, entry.function_bytes));
  return view;
}

View TargetView(const Results& results, const std::string& target) {
  View view = {{{"target", target}}, {{"differences", {}}, {"plot", {}}}};
  std::vector<const Entry*> entries;
  std::set<std::string> problems;
  for (const Entry& entry : results.entries) {
    if (entry.target != target) continue;
    entries.push_back(&entry);
    if (!entry.failure.empty()) continue;
    const Entry* baseline = results.BaselineOf(entry);
    if (baseline != nullptr && baseline != &entry) {
      view.lists["differences"].push_back(Difference(entry, *baseline, !results.earlier.empty()));
    }
    for (const Score& score : entry.scores) {
      if (!score.problem.empty())
        problems.insert(score.scenario + " was not measured: " + score.problem);
    }
  }
  for (const std::string& text : problems) view.lists["problems"].push_back({{{"text", text}}});
  AddAnswer(entries, view);
  for (const Metric& metric : kMetrics) {
    const auto has_it = [&](const Entry* entry) { return entry->Figure(metric.key).has_value(); };
    if (!metric.per_build && (&metric == kMetrics || std::ranges::any_of(entries, has_it))) {
      view.lists["tables"].push_back(Table(results, entries, metric));
    }
  }
  return view;
}

}  // namespace

std::string FormatPage(const Results& results) {
  View page = {{{"subject", results.kernel}, {"from_file", When(!results.earlier.empty())}}};
  for (const Scenario& scenario : AllScenarios()) {
    if (results.entries[0].Find(scenario.name) == nullptr) continue;
    page.lists["scenarios"].push_back(
        {{{"name", scenario.name}, {"heading", scenario.heading}, {"summary", scenario.summary}}});
  }
  for (const std::string& target : results.Targets()) {
    page.lists["targets"].push_back(TargetView(results, target));
  }
  return Render("bench.html", page);
}

}  // namespace ctxfuzz::bench
