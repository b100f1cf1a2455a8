#include "fuzz/kernel/run/planner.h"

#include <gtest/gtest.h>

#include "tests/support.h"

namespace ctxfuzz {
namespace {

// What TakeFreed gives at each rest after task 0 has ended. The argument says if the kernel idles.
std::vector<TaskSet> FreedAfterExit(const char* profile, std::initializer_list<bool> rests) {
  const Guest guest = {};
  Scheduler scheduler(Must(FindPolicy(profile)), Urgency{1});
  Planner planner(guest, scheduler, 0xff, true);
  planner.NoteBegin(TaskId{0}, {CallKind::kExit});
  scheduler.Begin({CallKind::kExit});
  EXPECT_FALSE(scheduler.Idle());
  std::vector<TaskSet> freed;
  for (const bool idle : rests) freed.push_back(planner.TakeFreed(idle));
  return freed;
}

TEST(Planner, ReusesAnEndedTaskAtOnce) {
  EXPECT_EQ(FreedAfterExit("reference", {false, true}), (std::vector<TaskSet>{1, 0}));
}

TEST(Planner, WaitsForAWholeLapOfAnIdleTaskThatFreesTasks) {
  EXPECT_EQ(FreedAfterExit("freertos", {false, true, false, true, true}),
            (std::vector<TaskSet>{0, 0, 0, 1, 0}));
}

}  // namespace
}  // namespace ctxfuzz
