#include "oracle/campaign/combinations.h"

#include <algorithm>
#include <set>

#include "base/random.h"

namespace ctxfuzz {
namespace {

constexpr size_t kMostNamedPairs = 20;

// The first is the lesser.
using SettingPair = std::pair<std::string_view, std::string_view>;

SettingPair PairOf(std::string_view a, std::string_view b) { return std::minmax(a, b); }

std::set<SettingPair> AllPairs(const MacroChoices& macros) {
  std::set<SettingPair> pairs;
  for (size_t i = 0; i < macros.size(); ++i) {
    for (size_t j = 0; j < i; ++j) {
      for (const std::string& a : macros[i]) {
        for (const std::string& b : macros[j]) pairs.insert(PairOf(a, b));
      }
    }
  }
  return pairs;
}

void ErasePairs(const Words& combination, std::set<SettingPair>& pairs) {
  for (const std::string& a : combination) {
    for (const std::string& b : combination) pairs.erase({a, b});
  }
}

// As a double, since it can pass 2^64.
double CountCombinations(const MacroChoices& macros) {
  double count = 1;
  for (const Words& settings : macros) count *= static_cast<double>(settings.size());
  return count;
}

// Starts from one of the `missing` pairs, and gives each other macro the value that adds the most.
Words GreedyCombination(const MacroChoices& macros, const std::set<SettingPair>& missing,
                        Random& random) {
  const SettingPair start = *std::next(missing.begin(), random.Below(missing.size()));
  Words combination(macros.size());
  std::vector<size_t> order;
  for (size_t i = 0; i < macros.size(); ++i) {
    if (HasWord(macros[i], start.first)) combination[i] = start.first;
    if (HasWord(macros[i], start.second)) combination[i] = start.second;
    if (combination[i].empty()) order.push_back(i);
  }
  random.Shuffle(order);
  for (const size_t i : order) {
    Words settings = macros[i];
    random.Shuffle(settings);
    ptrdiff_t most = -1;
    for (const std::string& setting : settings) {
      const ptrdiff_t gain = std::ranges::count_if(combination, [&](const std::string& other) {
        return missing.contains(PairOf(setting, other));
      });
      if (gain > most) combination[i] = setting;
      most = std::max(most, gain);
    }
  }
  return combination;
}

}  // namespace

std::vector<Words> CombinationsOfPass(const MacroChoices& macros, uint64_t seed, uint64_t pass) {
  const double count = CountCombinations(macros);
  const bool few = count <= kFewCombinations;
  Random random(seed, few ? 0 : pass);
  std::vector<Words> combinations;
  for (std::set<SettingPair> missing = AllPairs(macros); !missing.empty();) {
    ErasePairs(combinations.emplace_back(GreedyCombination(macros, missing, random)), missing);
  }
  for (size_t number = 0; few && number < static_cast<size_t>(count); ++number) {
    Words combination;
    size_t digits = number;
    for (const Words& settings : macros) {
      combination.push_back(settings[digits % settings.size()]);
      digits /= settings.size();
    }
    if (std::ranges::count(combinations, combination) == 0) combinations.push_back(combination);
  }
  return combinations;
}

CombinationTurn CombinationOfRound(const MacroChoices& macros, uint64_t seed, uint64_t earlier_jobs,
                                   uint64_t round) {
  // Passes differ a little in length. Counting by the first saves making all the earlier ones.
  const uint64_t length = CombinationsOfPass(macros, seed, 0).size();
  uint64_t pass = earlier_jobs / length;
  CombinationTurn turn = {CombinationsOfPass(macros, seed, pass)};
  const bool few = CountCombinations(macros) <= kFewCombinations;
  while (!few && round >= turn.pass.size()) {
    round -= turn.pass.size();
    turn.pass = CombinationsOfPass(macros, seed, ++pass);
  }
  turn.index = (earlier_jobs % length + round) % turn.pass.size();
  return turn;
}

std::string DescribeUntriedCombinations(const Ledger& search) {
  MacroChoices macros;
  std::vector<Words> checked;
  for (const auto& [item, entry] : search.EntriesOf(Topic::kCombination)) {
    const Result<Words> settings = SplitWords(item.name);
    // A night that was resumed with other macros has entries of two shapes.
    if (!settings.ok() || (!macros.empty() && settings->size() != macros.size())) continue;
    macros.resize(settings->size());
    for (size_t i = 0; i < macros.size(); ++i) {
      if (!HasWord(macros[i], (*settings)[i])) macros[i].push_back((*settings)[i]);
    }
    if (entry.checks != 0) checked.push_back(*settings);
  }
  const double count = CountCombinations(macros);
  if (macros.empty() || static_cast<double>(checked.size()) == count) return "";
  std::set<SettingPair> missing = AllPairs(macros);
  for (const Words& combination : checked) ErasePairs(combination, missing);
  Words named;
  for (const auto& [a, b] : missing) {
    if (named.size() < kMostNamedPairs) named.push_back(fmt::format("{} with {}", a, b));
  }
  if (missing.size() > named.size())
    named.push_back(fmt::format("and {} more", missing.size() - named.size()));
  const std::string head =
      fmt::format("checked {} of {:.0f} combinations of macros", checked.size(), count);
  if (macros.size() == 1) return head;
  return head + (named.empty() ? ", with every pair of values"
                               : ", and none that has " + Join(named, ", "));
}

}  // namespace ctxfuzz
