#include "bench/compilers/ranking.h"

#include <algorithm>

namespace ctxfuzz::bench {

std::vector<Ranked> Rank(const std::vector<const Entry*>& entries, std::string_view metric) {
  std::vector<Ranked> builds;
  for (size_t i = 0; i < entries.size(); ++i) {
    const Entry& entry = *entries[i];
    const auto cost = MeanRatio(entry, builds.empty() ? entry : *builds[0].entry, metric);
    const double bytes = entry.Figure("code_bytes").value_or(0);
    if (cost && bytes > 0) builds.push_back({&entry, i + 1, bytes, bytes, *cost});
  }
  if (builds.empty()) return builds;
  const double smallest = std::ranges::min(builds, {}, &Ranked::size).size;
  const double fastest = std::ranges::min(builds, {}, &Ranked::cost).cost;
  for (Ranked& build : builds) {
    build.size /= smallest;
    build.cost /= fastest;
  }
  for (Ranked& build : builds) {
    build.beaten = std::ranges::any_of(builds, [&](const Ranked& other) {
      return other.size <= build.size && other.cost <= build.cost &&
             (other.size < build.size || other.cost < build.cost);
    });
  }
  std::ranges::stable_sort(builds, {}, &Ranked::product);
  return builds;
}

}  // namespace ctxfuzz::bench
