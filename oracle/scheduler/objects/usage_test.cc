#include "oracle/scheduler/objects/usage.h"

#include <gtest/gtest.h>

#include <set>

#include "oracle/scheduler/objects/operation_rule.h"
#include "oracle/scheduler/scheduler.h"
#include "tests/support.h"

namespace ctxfuzz {
namespace {

TEST(Operations, EachHasItsOwnCodeAndNameAndOneRule) {
  std::set<std::string_view> names;
  for (const Operation& operation : kOperations) {
    EXPECT_EQ(&OperationOf(operation.code), &operation);
    EXPECT_TRUE(names.insert(operation.name).second);
    const OperationRule& rule = RuleOf(operation.code);
    EXPECT_EQ(rule.apply != nullptr || rule.waits_for != nullptr || rule.step != nullptr,
              !operation.workload)
        << operation.name;
    EXPECT_TRUE(operation.from_handler.empty() || rule.apply != nullptr ||
                rule.waits_for != nullptr)
        << operation.name;
  }
}

// What TakeFreed gives at each rest after task 0 has ended. The argument says if the kernel idles.
std::vector<TaskSet> FreedAfterExit(const char* profile, std::initializer_list<bool> rests) {
  const Policy policy = Must(FindPolicy(profile));
  Scheduler scheduler(policy, Urgency{1});
  Usage usage;
  usage.NoteBegin(TaskId{0}, {Opcode::kExit});
  scheduler.Begin({Opcode::kExit});
  EXPECT_FALSE(scheduler.Idle());
  std::vector<TaskSet> freed;
  for (const bool idle : rests) freed.push_back(usage.TakeFreed(scheduler.states(), policy, idle));
  return freed;
}

TEST(Usage, ReusesAnEndedTaskAtOnce) {
  EXPECT_EQ(FreedAfterExit("reference", {false, true}), (std::vector<TaskSet>{1, 0}));
}

TEST(Usage, WaitsForAWholeLapOfAnIdleTaskThatFreesTasks) {
  EXPECT_EQ(FreedAfterExit("freertos", {false, true, false, true, true}),
            (std::vector<TaskSet>{0, 0, 0, 1, 0}));
}

TEST(Usage, NeverWaitsUnderTheLockNorGivesPastTheLimit) {
  Usage usage = {.limits = {.semaphore_limit = 1}};
  const Call take = {.code = Opcode::kTake, .ticks = 1};
  EXPECT_TRUE(usage.Allows(TaskId{0}, take, {}));
  usage.NoteBegin(TaskId{0}, {Opcode::kLockScheduler});
  EXPECT_FALSE(usage.Allows(TaskId{0}, take, {}));
  EXPECT_TRUE(usage.Allows(kNoTask, {Opcode::kGive}, {}));
  usage.NoteBegin(kNoTask, {Opcode::kGive});
  EXPECT_FALSE(usage.Allows(kNoTask, {Opcode::kGive}, {}));
}

TEST(Usage, LeavesNoCallToTheTimerTaskWhilePreemptionIsDisabled) {
  const Call set = {.code = Opcode::kFlagsSet, .value = 1};
  for (const bool by_timer_task : {false, true}) {
    Usage usage = {.limits = {.timer_task_sets_flags = by_timer_task}};
    EXPECT_TRUE(usage.Allows(kNoTask, set, {}));
    usage.NoteBegin(TaskId{0}, {Opcode::kDisablePreemption});
    EXPECT_EQ(usage.Allows(kNoTask, set, {}), !by_timer_task);
  }
}

}  // namespace
}  // namespace ctxfuzz
