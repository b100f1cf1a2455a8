#include <algorithm>
#include <cmath>
#include <set>

#include "bench/compilers/formats.h"
#include "bench/compilers/scenarios.h"
#include "reports/html/view.h"

namespace ctxfuzz::bench {
namespace {

// The plot's frame, in the units of the template's viewBox.
constexpr double kLeft = 60;
constexpr double kRight = 620;
constexpr double kTop = 20;
constexpr double kBottom = 330;

// Logarithmic, since -O0 is several times the rest.
class Axis {
 public:
  Axis(const std::vector<double>& values, double from, double to) : from_(from), to_(to) {
    const auto [least, most] = std::ranges::minmax(values);
    const double margin = std::max(std::log(most / least), 0.05) / 12;
    low_ = std::log(least) - margin;
    high_ = std::log(most) + margin;
  }

  std::string At(double value) const {
    return fmt::format("{:.1f}", from_ + (to_ - from_) * (std::log(value) - low_) / (high_ - low_));
  }

  std::vector<View> Ticks(int decimals) const {
    std::vector<View> ticks;
    for (const double part : {0.1, 0.3, 0.5, 0.7, 0.9}) {
      const double value = std::exp(low_ + (high_ - low_) * part);
      ticks.push_back({{{"at", At(value)}, {"text", fmt::format("{:.{}f}", value, decimals)}}});
    }
    return ticks;
  }

 private:
  double from_;
  double to_;
  double low_;
  double high_;
};

// Speeds are relative to the first entry that has one, whatever the baseline is.
View Plot(const std::vector<const Entry*>& entries) {
  std::vector<size_t> shown;
  std::vector<double> sizes;
  std::vector<double> costs;
  for (size_t i = 0; i < entries.size(); ++i) {
    const auto cost =
        MeanRatio(*entries[i], *entries[shown.empty() ? i : shown[0]], "instructions");
    if (!cost) continue;
    shown.push_back(i);
    sizes.push_back(*entries[i]->Figure("code_bytes"));
    costs.push_back(*cost);
  }
  if (shown.empty()) return {};
  const Axis x(sizes, kLeft, kRight);
  const Axis y(costs, kBottom, kTop);
  View plot = {{{"unit", entries[shown[0]]->compiler}}, {{"x", x.Ticks(0)}, {"y", y.Ticks(2)}}};
  for (size_t i = 0; i < shown.size(); ++i) {
    bool beaten = false;
    for (size_t j = 0; j < shown.size(); ++j) {
      beaten |= sizes[j] <= sizes[i] && costs[j] <= costs[i] &&
                (sizes[j] < sizes[i] || costs[j] < costs[i]);
    }
    plot.lists["points"].push_back({{{"cx", x.At(sizes[i])},
                                     {"cy", y.At(costs[i])},
                                     {"number", std::to_string(shown[i] + 1)},
                                     {"compiler", entries[shown[i]]->compiler},
                                     {"bytes", FormatFigure(sizes[i])},
                                     {"cost", FormatRatio(costs[i])},
                                     {"best", When(!beaten)}}});
  }
  return plot;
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
  if (View plot = Plot(entries); !plot.texts.empty()) view.lists["plot"] = {std::move(plot)};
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
