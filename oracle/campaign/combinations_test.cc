#include "oracle/campaign/combinations.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <set>

namespace ctxfuzz {
namespace {

MacroChoices ChoicesOf(const std::vector<int>& sizes) {
  MacroChoices macros;
  for (const int size : sizes) {
    Words& settings = macros.emplace_back();
    for (int i = 0; i < size; ++i) settings.push_back(fmt::format("M{}={}", macros.size(), i));
  }
  return macros;
}

MacroChoices AnyChoices() {
  return ChoicesOf(*rc::gen::container<std::vector<int>>(*rc::gen::inRange<size_t>(1, 6),
                                                         rc::gen::inRange(1, 4)));
}

// A value with itself counts too, so that one macro alone is covered.
bool HasEveryPair(const MacroChoices& macros, const std::set<Words>& combinations) {
  std::set<std::pair<std::string, std::string>> pairs;
  for (const Words& combination : combinations) {
    for (size_t i = 0; i < macros.size(); ++i) {
      if (!HasWord(macros[i], combination.at(i))) return false;
      for (const std::string& other : combination) pairs.emplace(combination[i], other);
    }
  }
  size_t wanted = 0;
  for (const Words& a : macros) {
    for (const Words& b : macros) wanted += &a == &b ? a.size() : a.size() * b.size();
  }
  return pairs.size() == wanted;
}

Words CombinationAt(const MacroChoices& macros, uint64_t seed, uint64_t earlier, uint64_t round) {
  const CombinationTurn turn = CombinationOfRound(macros, seed, earlier, round);
  return turn.pass.at(turn.index);
}

RC_GTEST_PROP(Combinations, ANightOfOnePassHasEveryPairAndRepeatsNothing,
              (uint64_t seed, uint16_t earlier_jobs)) {
  const MacroChoices macros = AnyChoices();
  const size_t rounds = CombinationOfRound(macros, seed, earlier_jobs, 0).pass.size();
  std::set<Words> tried;
  for (size_t i = 0; i < rounds; ++i) tried.insert(CombinationAt(macros, seed, earlier_jobs, i));
  RC_ASSERT(tried.size() == rounds);
  RC_ASSERT(HasEveryPair(macros, tried));
  size_t count = 1;
  for (const Words& settings : macros) count *= settings.size();
  RC_ASSERT(count > kFewCombinations || rounds == count);
}

RC_GTEST_PROP(Combinations, ShortNightsHaveEveryPairTogether, (uint64_t seed)) {
  const MacroChoices macros = AnyChoices();
  const size_t length = CombinationsOfPass(macros, seed, 0).size();
  std::set<Words> tried;
  for (size_t jobs = 0; jobs < length;) {
    const size_t rounds = *rc::gen::inRange<size_t>(1, 4);
    for (size_t i = 0; i < rounds; ++i) tried.insert(CombinationAt(macros, seed, jobs, i));
    jobs += rounds;
  }
  RC_ASSERT(HasEveryPair(macros, tried));
}

TEST(Combinations, ASampleIsSmallAndMovesOn) {
  const MacroChoices macros = ChoicesOf(std::vector(10, 2));
  EXPECT_LE(CombinationsOfPass(macros, 1, 0).size(), 12);
  std::set<Words> over_nights;
  std::set<Words> in_one_night;
  for (uint64_t jobs = 0; jobs < 40; ++jobs) {
    over_nights.insert(CombinationAt(macros, 1, jobs, 0));
    in_one_night.insert(CombinationAt(macros, 1, 0, jobs));
  }
  EXPECT_GT(over_nights.size(), 30);
  EXPECT_GT(in_one_night.size(), 30);
}

TEST(Combinations, WhatWasLeftOutIsNamed) {
  Ledger ledger;
  EXPECT_EQ(DescribeUntriedCombinations(ledger), "");
  for (const char* name : {"A=0 B=0", "A=0 B=1", "A=1 B=0"})
    ledger.Check({Topic::kCombination, name});
  ledger.Skip({Topic::kCombination, "A=1 B=1"}, "it does not build");
  EXPECT_EQ(DescribeUntriedCombinations(ledger),
            "checked 3 of 4 combinations of macros, and none that has A=1 with B=1");
  ledger.Check({Topic::kCombination, "A=1 B=1"});
  EXPECT_EQ(DescribeUntriedCombinations(ledger), "");
}

}  // namespace
}  // namespace ctxfuzz
