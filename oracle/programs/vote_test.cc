#include "oracle/programs/vote.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

namespace ctxfuzz {
namespace {

using testing::ElementsAre;

constexpr int kGcc = 0;
constexpr int kClang = 1;

TEST(Vote, TheOddOneOutIsWrong) {
  EXPECT_THAT(
      Vote({{kGcc, true, true, "b"}, {kGcc, false, true, "a"}, {kClang, true, true, "a"}}).wrong,
      ElementsAre(0));
}

TEST(Vote, ManyVersionsOfOneFamilyAreOneOpinion) {
  const Ballot clang = {kClang, true, true, "b"};
  EXPECT_FALSE(Vote({clang, clang, clang, {kGcc, false, true, "a"}}).right);
  EXPECT_THAT(
      Vote({clang, clang, clang, {kGcc, false, true, "a"}, {kClang, false, true, "a"}}).wrong,
      ElementsAre(0, 1, 2));
}

TEST(Vote, AFailedSelfCheckNeedsNoMajorityUnlessBothFamiliesFailUnoptimised) {
  EXPECT_THAT(Vote({{kGcc, false, false}, {kGcc, true, false}, {kClang, true, true}}).wrong,
              ElementsAre(0, 1));
  EXPECT_FALSE(Vote({{kGcc, false, false}, {kClang, false, false}, {kClang, true, true}}).right);
}

TEST(Vote, AReferenceOutvotesEveryone) {
  const Ballot reference = {2, true, true, "a", {}, true};
  const Decision decision = Vote({{kGcc, false, true, "b"}, {kClang, true, true, "b"}, reference});
  EXPECT_EQ(decision.right, 2);
  EXPECT_THAT(decision.wrong, ElementsAre(0, 1));
  EXPECT_THAT(Vote({{kGcc, true, true, "a"}, reference}).wrong, ElementsAre());
}

TEST(Vote, NobodyIsBlamedForAProgramThatFailsUnderTheReference) {
  const Decision decision = Vote({{kGcc, false, true}, {2, true, false, "", {}, true}});
  EXPECT_FALSE(decision.right);
  EXPECT_THAT(decision.wrong, ElementsAre());
}

TEST(Vote, VolatileAccessesAreComparedWhereBothBuildsKnowTheVariable) {
  const VolatileCounts once = {{"v", {{1}, {0}}}};
  const VolatileCounts twice = {{"v", {{2}, {0}}}};
  EXPECT_THAT(Vote({{kGcc, true, true, "", twice},
                    {kGcc, false, true, "", once},
                    {kClang, false, true, "", once}})
                  .wrong,
              ElementsAre(0));
  EXPECT_EQ(FirstDifference(once, {}), std::nullopt);
}

RC_GTEST_PROP(Vote, BlamesExactlyThoseThatDifferFromARightOne,
              (const std::vector<uint8_t>& bytes)) {
  std::vector<Ballot> ballots;
  ballots.reserve(bytes.size());
  for (const uint8_t b : bytes)
    ballots.push_back({b & 1, (b & 6) != 0, (b & 56) != 0, b >= 224 ? "b" : "a"});
  const Decision decision = Vote(ballots);
  RC_ASSERT(decision.right.has_value() == decision.doubt.empty());
  std::vector<size_t> differing;
  for (size_t i = 0; i < ballots.size() && decision.right; ++i) {
    RC_ASSERT(ballots[*decision.right].passed);
    if (!ballots[i].passed || ballots[i].answer != ballots[*decision.right].answer)
      differing.push_back(i);
  }
  RC_ASSERT(decision.wrong == differing);
}

}  // namespace
}  // namespace ctxfuzz
