#include "oracle/causes/race.h"

#include <gtest/gtest.h>

namespace ctxfuzz {
namespace {

const SharedAccess kReadCount = {0x100, 4, false, "count"};
const SharedAccess kWriteCount = {0x100, 4, true, "count"};
const SharedAccess kWriteQueue = {0x200, 4, true, "queue"};

TEST(Race, TheCauseIsTheAccessThatOpensTheWindow) {
  const std::vector<RaceInstruction> take = {{{"api", "take"}, true, {{0x300, 4, false, "handle"}}},
                                             {{"api", "take"}, true, {kReadCount}},
                                             {{"api", "take", "lock"}, true, {}},
                                             {{"api", "take"}, false, {kWriteCount}}};
  const std::vector<RaceInstruction> give = {{{"give"}, false, {kReadCount}},
                                             {{"give"}, false, {kWriteCount}}};
  const Race race = ExplainRace(take, 2, 2, give);
  EXPECT_EQ(race.place, 1);
  EXPECT_EQ(race.depth, 1);
  EXPECT_EQ(race.variable, "count");
  ASSERT_TRUE(race.conflict.has_value());
  EXPECT_EQ(race.conflict.value_or(Conflict{}).intruder, 1);
}

TEST(Race, AllWindowsOfOneMissingCriticalSectionHaveOneCause) {
  const std::vector<RaceInstruction> tick = {{{"tick", "remove"}, true, {kWriteQueue}},
                                             {{"tick", "remove"}, true, {}},
                                             {{"tick", "wake"}, true, {kReadCount}},
                                             {{"tick", "wake"}, true, {}}};
  const std::vector<RaceInstruction> give = {{{"give"}, false, {kWriteQueue, kWriteCount}}};
  for (const size_t window : {1, 3}) {
    const Race race = ExplainRace(tick, window, window, give);
    EXPECT_EQ(tick[race.place].functions[race.depth], "tick");
    EXPECT_EQ(race.variable, "");
  }
}

TEST(Race, TwoReadsDoNotConflict) {
  const std::vector<RaceInstruction> peek = {{{"peek"}, true, {kReadCount}}, {{"peek"}, true, {}}};
  EXPECT_FALSE(ExplainRace(peek, 1, 1, peek).conflict.has_value());
}

}  // namespace
}  // namespace ctxfuzz
