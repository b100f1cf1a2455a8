#include "oracle/campaign/finding_status.h"

#include <gtest/gtest.h>

namespace ctxfuzz {
namespace {

TEST(FindingStatus, FollowsTheHistoryAndOutlastsANightWithoutEvidence) {
  const FindingHistory history = {{1, true}, {3, true}, {4, false}, {6, true}};
  Words names;
  for (size_t night = 1; night <= 7; ++night) {
    names.emplace_back(FindingStatusName(StatusOnNight(history, night)));
  }
  EXPECT_EQ(names, Words({"new", "still-there", "still-there", "fixed", "fixed", "back-again",
                          "still-there"}));
}

TEST(FindingStatus, IsOpenUnlessFixedOrMuted) {
  for (const FindingStatus status :
       {FindingStatus::kNew, FindingStatus::kBackAgain, FindingStatus::kStillThere}) {
    EXPECT_TRUE(IsOpen(status, false));
    EXPECT_FALSE(IsOpen(status, true));
  }
  EXPECT_FALSE(IsOpen(FindingStatus::kFixed, false));
}

TEST(FindingStatus, OnlyACleanReplayOfEveryBuildShowsAFix) {
  EXPECT_EQ(ReplayShowsFault(Verdict::kClean, false), std::optional(false));
  EXPECT_EQ(ReplayShowsFault(Verdict::kClean, true), std::nullopt);
  EXPECT_EQ(ReplayShowsFault(Verdict::kInconclusive, false), std::nullopt);
  EXPECT_EQ(ReplayShowsFault(Verdict::kFindings, true), std::optional(true));
}

}  // namespace
}  // namespace ctxfuzz
