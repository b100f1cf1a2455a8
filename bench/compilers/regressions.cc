#include "bench/compilers/regressions.h"

#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

#include "bench/compilers/formats.h"

namespace ctxfuzz::bench {
namespace {

constexpr size_t kLinesShown = 12;

Words Worsenings(const Entry& entry, const Entry& baseline, double tolerance) {
  Words lines;
  const auto compare = [&](const std::string& what, std::optional<double> now,
                           std::optional<double> before) {
    // The slack keeps a rise of exactly the tolerance from failing by its rounding.
    if (!now || !before || *now <= *before * (1 + tolerance) + 1e-9) return;
    lines.push_back(
        fmt::format("{}: {} -> {}{}", what, FormatFigure(before), FormatFigure(now),
                    *before == 0 ? "" : fmt::format(" (+{:.1f}%)", 100 * (*now / *before - 1))));
  };
  for (const Metric& metric : kMetrics) {
    if (!metric.exact) continue;
    const std::string key(metric.key);
    if (metric.per_build) {
      compare(key, entry.Figure(key), baseline.Figure(key));
      continue;
    }
    for (const Score& score : entry.scores) {
      compare(score.scenario + " " + key, score.Figure(key), baseline.Figure(score.scenario, key));
    }
  }
  for (const Score& score : entry.scores) {
    if (score.problem.empty() || !baseline.Figure(score.scenario, "instructions")) continue;
    if (!entry.failure.empty()) return {"it had a score, and now " + entry.failure};
    lines.push_back(fmt::format("{} is no longer measured: {}", score.scenario, score.problem));
  }
  return lines;
}

}  // namespace

Result<std::vector<Entry>> ReadBaseline(const Path& file) {
  ASSIGN_OR_RETURN(const std::string text, ReadFile(file));
  const Result<Json> json = ParseJson(text);
  const Result<std::vector<Entry>> entries = json.ok() ? EntriesFromJson(*json) : json.error();
  if (entries.ok()) return entries;
  return Fail("cannot use '{}' as a baseline: {}", file.string(), entries.error().message);
}

Result<double> ParsePercentage(std::string_view text) {
  std::string_view number = Trim(text);
  if (number.ends_with('%')) number = Trim(number.substr(0, number.size() - 1));
  double percent = 0;
  const auto [rest, error] = std::from_chars(number.begin(), number.end(), percent);
  if (error != std::errc() || rest != number.end() || !std::isfinite(percent) || percent < 0) {
    return Fail("--fail-over takes a percentage such as 2% or 0.5%, not '{}'", text);
  }
  return percent / 100;
}

Result<std::vector<Finding>> FindRegressions(const Results& results, double tolerance) {
  std::vector<Finding> findings;
  bool compared = false;
  for (const Entry& entry : results.entries) {
    const Entry* baseline = results.BaselineOf(entry);
    if (baseline == nullptr) continue;
    for (const Score& score : entry.scores) {
      compared |= baseline->Figure(score.scenario, "instructions").has_value();
    }
    Words lines = Worsenings(entry, *baseline, tolerance);
    if (lines.empty()) continue;
    const std::string title =
        fmt::format("{} worse than the baseline by over {:g}%",
                    lines.size() == 1 ? "1 figure is" : fmt::format("{} figures are", lines.size()),
                    100 * tolerance);
    if (lines.size() > kLinesShown) {
      lines[kLinesShown - 1] = fmt::format("and {} more", lines.size() - kLinesShown + 1);
      lines.resize(kLinesShown);
    }
    findings.push_back({.kind = FindingKind::kRegression,
                        .signature = MakeSignature(FindingKind::kRegression, entry.target,
                                                   entry.target + entry.compiler),
                        .title = title,
                        .target = entry.target,
                        .scope = entry.compiler,
                        .explanation = lines,
                        .compilers = {entry.compiler}});
  }
  if (compared) return findings;
  return Fail("the baseline has no score for any of these builds. Its first is '{}' on {}",
              results.earlier[0].compiler, results.earlier[0].target);
}

}  // namespace ctxfuzz::bench
