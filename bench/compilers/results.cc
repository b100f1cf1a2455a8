#include "bench/compilers/results.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"

namespace ctxfuzz::bench {

std::optional<double> Score::Figure(std::string_view key) const {
  const auto found = figures.find(key);
  return found == figures.end() ? std::nullopt : std::optional(found->second);
}

void Entry::Fail(const std::string& why) {
  failure = why;
  function_bytes.clear();
  for (Score& score : scores) score = {.scenario = score.scenario, .problem = failure};
}

const Score* Entry::Find(std::string_view scenario) const {
  const auto found = std::ranges::find(scores, scenario, &Score::scenario);
  return found == scores.end() ? nullptr : &*found;
}

std::optional<double> Entry::Figure(std::string_view scenario, std::string_view key) const {
  const Score* score = Find(scenario);
  return score == nullptr ? std::nullopt : score->Figure(key);
}

std::optional<double> Entry::Figure(std::string_view key) const {
  for (const Score& score : scores) {
    if (const std::optional<double> figure = score.Figure(key)) return figure;
  }
  return std::nullopt;
}

Words Results::Targets() const {
  Words targets;
  for (const Entry& entry : entries) {
    if (!HasWord(targets, entry.target)) targets.push_back(entry.target);
  }
  return targets;
}

void Results::WithdrawScores(const std::vector<Finding>& findings) {
  for (Entry& entry : entries) {
    for (const Finding& finding : findings) {
      if (finding.target == entry.target && HasWord(finding.compilers, entry.compiler)) {
        entry.Fail("fails: " + finding.title);
      }
    }
  }
}

const Entry* Results::BaselineOf(const Entry& entry) const {
  std::vector<const Entry*> candidates;
  for (const Entry& other : earlier.empty() ? entries : earlier) {
    if (other.target != entry.target) continue;
    const bool scored = other.Figure("instructions").has_value();
    if (earlier.empty() ? scored : other.compiler == entry.compiler) return &other;
    candidates.push_back(&other);
  }
  return !earlier.empty() && candidates.size() == 1 ? candidates[0] : nullptr;
}

std::optional<double> Ratio(std::optional<double> value, std::optional<double> baseline) {
  if (value && value == baseline) return 1;
  if (!value || baseline.value_or(0) == 0) return std::nullopt;
  return *value / *baseline;
}

std::optional<double> MeanRatio(const Entry& entry, const Entry& baseline, std::string_view key) {
  double logs = 0;
  int count = 0;
  for (const Score& score : entry.scores) {
    const auto ratio = Ratio(score.Figure(key), baseline.Figure(score.scenario, key));
    if (ratio.value_or(0) == 0) continue;
    logs += std::log(*ratio);
    ++count;
  }
  return count == 0 ? std::nullopt : std::optional(std::exp(logs / count));
}

std::string FormatFigure(std::optional<double> value) {
  if (!value) return "-";
  return fmt::format("{:.{}f}", *value, *value == std::floor(*value) ? 0 : 1);
}

std::string FormatRatio(std::optional<double> ratio) {
  return ratio ? fmt::format("{:.2f}", *ratio) : "-";
}

}  // namespace ctxfuzz::bench
