#include "oracle/causes/ranking.h"

#include <gmock/gmock.h>

namespace ctxfuzz {
namespace {

using testing::ElementsAre;
using testing::StartsWith;

RankedPredicate InPassingRuns(const char* function, int holds) {
  return {
      .function = function, .failing = {50, 50}, .near = {holds, 100}, .unrelated = {holds, 100}};
}

TEST(Ranking, WhatOnlyFailingRunsDoComesFirstAndEachFunctionOnce) {
  const std::vector predicates = {InPassingRuns("lock", 100), InPassingRuns("give", 60),
                                  InPassingRuns("take", 30), InPassingRuns("give", 0)};
  const std::vector<size_t> ranking = RankFunctions(predicates);
  EXPECT_THAT(ranking, ElementsAre(3, 2, 0));
  EXPECT_THAT(ConfidenceOf(predicates, ranking), StartsWith("high"));
}

TEST(Ranking, WhatFailingRunsCanDoWithoutIsNoCause) {
  std::vector predicates = {InPassingRuns("by_chance", 0), InPassingRuns("needed", 40)};
  predicates[0].failing.holds = 10;
  EXPECT_THAT(RankFunctions(predicates), ElementsAre(1, 0));
}

TEST(Ranking, AmongEqualsTheEarliestWinsUnlessItIsASharedHelper) {
  std::vector predicates = {InPassingRuns("append", 50), InPassingRuns("resume", 50)};
  EXPECT_THAT(RankFunctions(predicates), ElementsAre(0, 1));
  EXPECT_THAT(ConfidenceOf(predicates, RankFunctions(predicates)), StartsWith("low"));
  predicates[0].callers = 3;
  EXPECT_THAT(RankFunctions(predicates), ElementsAre(1, 0));
}

TEST(Ranking, WithoutPassingRunsItSaysSo) {
  const std::vector<RankedPredicate> predicates = {{.function = "start", .failing = {1, 1}}};
  EXPECT_THAT(ConfidenceOf(predicates, RankFunctions(predicates)), StartsWith("low: there is no"));
}

}  // namespace
}  // namespace ctxfuzz
