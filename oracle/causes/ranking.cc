#include "oracle/causes/ranking.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

namespace ctxfuzz {
namespace {

// The weights were chosen on the planted faults, which `ctxfuzz selftest --causes` measures.
constexpr double kNecessity = 6;  // A cause is in every failing run.
constexpr double kRecent = 1;
constexpr double kBlamed = 20;  // More than all counts can give.
constexpr double kInSwitch = 6;
constexpr double kInBinding = -1;
constexpr double kInert = -1.5;
constexpr double kCallers = -0.7;  // Times their logarithm.
// Random sequences reach little that is deep, so all that is rarer in them than this counts alike.
constexpr double kRarest = 0.04;
// By kind. A finer predicate is likelier to fit by chance.
constexpr double kOfKind[] = {0, -0.2, -0.5};
// A lead of this much over the next function is a clear one.
constexpr double kClearLead = 0.5;

double LogRate(const Tally& tally) { return std::log((tally.holds + 1.0) / (tally.runs + 1.0)); }

}  // namespace

double Suspicion(const RankedPredicate& predicate) {
  return kNecessity * LogRate(predicate.failing) -
         (LogRate(predicate.near) + std::max(LogRate(predicate.unrelated), std::log(kRarest))) / 2 +
         kCallers * std::log(std::max(predicate.callers, 1)) +
         (predicate.inert && !predicate.in_switch ? kInert : 0) +
         kOfKind[static_cast<int>(predicate.kind)] + (predicate.recent ? kRecent : 0) +
         (predicate.blamed ? kBlamed : 0) + (predicate.in_switch ? kInSwitch : 0) +
         (predicate.in_binding ? kInBinding : 0);
}

std::vector<size_t> RankFunctions(std::span<const RankedPredicate> predicates) {
  std::vector<size_t> order(predicates.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](size_t i) { return Suspicion(predicates[i]); });
  std::set<std::string> seen;
  std::vector<size_t> ranking;
  for (const size_t i : order) {
    if (seen.insert(predicates[i].function).second) ranking.push_back(i);
  }
  return ranking;
}

std::string ConfidenceOf(std::span<const RankedPredicate> predicates,
                         std::span<const size_t> ranking) {
  if (ranking.empty()) return "";
  const RankedPredicate& best = predicates[ranking[0]];
  if (best.blamed)
    return "medium: the check fired at the first line, and the mistake may be earlier";
  const int holds = best.near.holds + best.unrelated.holds;
  const int runs = best.near.runs + best.unrelated.runs;
  if (runs == 0) return "low: there is no passing run to compare with";
  const bool leads =
      ranking.size() == 1 || Suspicion(best) - Suspicion(predicates[ranking[1]]) >= kClearLead;
  const bool rare = holds * 20 <= runs;
  return fmt::format("{}: the first line does this in {} of {} failing runs, and {} of {} passing",
                     leads && rare   ? "high"
                     : leads || rare ? "medium"
                                     : "low",
                     best.failing.holds, best.failing.runs, holds, runs);
}

}  // namespace ctxfuzz
