#include "oracle/campaign/night.h"

#include <gmock/gmock.h>

namespace ctxfuzz {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Ledger NightOf(const std::vector<SearchOutcome>& searches = {{"switch", 100, 2, 0}}) {
  Ledger night;
  JudgeSearches(searches, night);
  return night;
}

TEST(NightVerdict, NeedsEachSearchToHaveCheckedSomething) {
  EXPECT_EQ(NightOf().Decide(false), Verdict::kClean);
  EXPECT_THAT(NightOf({}).Doubts(), ElementsAre("no search ran"));
  EXPECT_THAT(NightOf({{"a", 5, 1}, {"b", 0, 1}, {"c", 0, 0}}).Doubts(),
              ElementsAre(HasSubstr("b (no job of it"), HasSubstr("c (the run never got")));
}

TEST(NightVerdict, AFailedJobAShortShardAndAMissingReplayAreOnlyGaps) {
  Ledger night = NightOf({{"a", 5, 3, 1}});
  JudgeShard({.name = "1/2", .finished = true}, night);
  JudgeShard({.name = "2/2"}, night);
  JudgeReplay("new", FindingStatus::kNew, false, night);
  JudgeReplay("replayed", FindingStatus::kFixed, true, night);
  JudgeReplay("old", FindingStatus::kFixed, false, night);
  EXPECT_EQ(night.Decide(false), Verdict::kClean);
  EXPECT_THAT(night.Gaps(),
              ElementsAre("finding not checked: old (it was not replayed)", "a: 1 of 3 jobs failed",
                          "shard 2/2 did not reach its end"));
}

TEST(NightVerdict, AnIdleOrMissingShardAndABrokenSetUpAreDoubts) {
  Ledger night = NightOf();
  EXPECT_THAT(WithRunDoubts(night, DescribeMissingShards({"1/2", "2/2"}), false).Doubts(),
              IsEmpty());
  JudgeShard({.name = "3/3", .finished = true, .checked_nothing = true}, night);
  EXPECT_THAT(WithRunDoubts(night, DescribeMissingShards({"1/2", "3/3"}), true).Doubts(),
              ElementsAre("shard 3/3 checked nothing", "shards missing, of 3: 1, 2",
                          "the set-up is broken"));
}

TEST(NightVerdict, ANamedBuildIsJudgedByTheSumOfAllJobs) {
  const Item build = BuildItem("cortex-m3", "clang");
  Ledger short_job = NightOf();
  short_job.Require(build);
  EXPECT_THAT(DoubtsThatOutlastJob(short_job, short_job.Doubts()), IsEmpty());
  Ledger long_job;
  long_job.Check(build);
  Ledger night;
  AddSearchLedgers({{"a", short_job}}, night);
  EXPECT_EQ(night.Decide(false), Verdict::kInconclusive);
  AddSearchLedgers({{"b", long_job}}, night);
  EXPECT_EQ(night.Decide(false), Verdict::kClean);
  short_job.AddDoubt("no tick");
  EXPECT_THAT(DoubtsThatOutlastJob(short_job, short_job.Doubts()), ElementsAre("no tick"));
}

TEST(NightVerdict, TheSetUpLooksBrokenOnlyWhenNineInTenOfManyProgramsFail) {
  EXPECT_TRUE(SetUpLooksBroken(20, 18));
  EXPECT_FALSE(SetUpLooksBroken(20, 17));
  EXPECT_FALSE(SetUpLooksBroken(19, 19));
}

}  // namespace
}  // namespace ctxfuzz
