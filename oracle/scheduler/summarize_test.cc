#include "oracle/scheduler/summarize.h"

#include <gtest/gtest.h>

#include "oracle/scheduler/scheduler.h"

namespace ctxfuzz {
namespace {

// A kernel in which 20 is the least urgent.
int CountingDown(Urgency urgency) { return 20 - static_cast<int>(urgency); }

TEST(Summarize, ShowsInheritanceAndTheBrokenRule) {
  const Policy policy = *FindPolicy("reference");
  Scheduler scheduler(policy, Urgency{1});
  scheduler.Begin({.code = Opcode::kLockMutex, .object = 1, .ticks = kForever});
  ASSERT_FALSE(scheduler.Return(TaskId{0}, CallResult::kSucceeded));
  scheduler.Begin({Opcode::kCreate, TaskId{1}, Urgency{5}});
  ASSERT_FALSE(scheduler.Return(TaskId{1}, CallResult::kAny));
  scheduler.Begin({.code = Opcode::kLockMutex, .object = 1, .ticks = 3});
  const std::optional<ScheduleError> error = scheduler.Idle();
  ASSERT_TRUE(error);
  EXPECT_STREQ(error->requirement, "The kernel idles only when no task is ready.");
  const std::vector<TaskSummary> expected = {
      {0, "ready", "19", "15", "", "mutex 1"},
      {1, "waiting", "15", "15", "mutex 1, which task 0 holds (3 ticks left)"}};
  EXPECT_EQ(SummarizeTasks(scheduler.states(), scheduler.calls(), 0, CountingDown), expected);
}

TEST(Summarize, ListsEachPossibility) {
  std::vector<State> states(2);
  states[0].tasks[0].status = TaskStatus::kReady;
  states[1].tasks[0].status = TaskStatus::kWaiting;
  for (State& state : states) state.tasks[0].urgency = {Urgency{0}, Urgency{2}};
  states[1].counts[2] = 1;
  const Calls calls = {Call{.code = Opcode::kTake, .object = 2}};
  const std::vector<TaskSummary> expected = {
      {0, "ready or waiting", "20", "18 to 20", "semaphore 2 or nothing"},
      {3, "ended or never created"}};
  EXPECT_EQ(SummarizeTasks(states, calls, Bit(TaskId{3}), CountingDown), expected);
  EXPECT_EQ(SummarizeObject(states, {.code = Opcode::kTake, .object = 2}),
            "semaphore 2 has the count 0 or 1");
}

}  // namespace
}  // namespace ctxfuzz
