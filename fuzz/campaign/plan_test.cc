#include "fuzz/campaign/plan.h"

#include <gmock/gmock.h>

#include <set>

#include "tests/support.h"

namespace ctxfuzz {
namespace {

const std::vector<SearchConfig> kSearches = {{"a"}, {"b"}, {.name = "c", .weight = 2}};

// The turns of one worker, when only the first search gains anything.
std::vector<Turn> Turns(const PlanOptions& options) {
  Plan plan(kSearches, options);
  std::vector<Turn> turns;
  for (Seconds now(0); !plan.Finished(now); now += turns.back().budget) {
    turns.push_back(*plan.Next(now));
    plan.Succeeded(turns.back(), turns.back().budget, turns.back().search == 0 ? 1 : 0);
  }
  return turns;
}

TEST(Plan, TimeFollowsWeightAndGain) {
  double seconds[3] = {};
  for (const Turn& turn : Turns({Seconds(80'000), Seconds(10)})) {
    seconds[turn.search] += turn.budget.count();
  }
  EXPECT_THAT(seconds, testing::Pointwise(testing::DoubleNear(200), {50'000., 10'000., 20'000.}));
}

TEST(Plan, EachSearchGetsATurnHoweverShortTheNight) {
  EXPECT_THAT(Turns({Seconds(0.1), Seconds(10)}), testing::SizeIs(3));
}

TEST(Plan, ShardsNeverShareAJob) {
  for (uint64_t count = 1; count <= 7; ++count) {
    std::set<std::pair<size_t, uint32_t>> jobs;
    size_t single_rounds = 0;
    for (uint64_t number = 1; number <= count; ++number) {
      for (const Turn& turn : Turns({Seconds(500), Seconds(10), 1, 42, {number, count}})) {
        EXPECT_TRUE(jobs.emplace(turn.search, turn.seed).second);
      }
      single_rounds += Turns({Seconds(500), Seconds(10), 1, 42, {number, count}, true}).size();
    }
    EXPECT_EQ(single_rounds, kSearches.size());
  }
}

TEST(Plan, ASearchThatHasWorkedRestsButIsNeverGivenUp) {
  Plan plan({{"a"}}, {Seconds(1e6), Seconds(10)});
  plan.Succeeded(*plan.Next(Seconds(0)), Seconds(10), 0);
  for (Seconds now(10); now < Seconds(10'000); now += Seconds(300)) {
    plan.Failed(plan.Next(now).value(), now);
    EXPECT_FALSE(plan.Next(now));
  }
  EXPECT_FALSE(plan.Broken());
}

TEST(Plan, AShardIsCountedFromOne) {
  EXPECT_EQ(Must(ParseShard("2/8")).name(), "2/8");
  for (const char* text :
       {"0/8", "9/8", "2", "2/", "/", "a/b", "1/2/3", "1/99999999999999999999"}) {
    EXPECT_FALSE(ParseShard(text).ok()) << text;
  }
}

}  // namespace
}  // namespace ctxfuzz
