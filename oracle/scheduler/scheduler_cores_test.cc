#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <map>

#include "base/random.h"
#include "oracle/scheduler/scheduler.h"
#include "tests/support.h"

namespace ctxfuzz {
namespace {

Policy PolicyForCores(const char* profile, int cores, bool one_priority = false) {
  Policy policy = Must(FindPolicy(profile));
  policy.cores = cores;
  policy.one_priority = one_priority;
  return policy;
}

// Plays a story. "0 create 1 3" is a call by task 0, ">0" its return, ">0-" with failure, "!" a
// tick, and "=1_" a rest with task 1 on core 0 and core 1 idle. Task 0 is there, at priority 1.
// Gives the first error's title, or nothing.
std::string VerdictOn(const Policy& policy, const std::string& story,
                      KnownBugSet* waived = nullptr) {
  using enum Opcode;
  static const std::map<std::string, Opcode> kCalls = {{"create", kCreate},
                                                       {"suspend", kSuspend},
                                                       {"resume", kResume},
                                                       {"end", kTerminate},
                                                       {"delay", kDelay},
                                                       {"take", kTake},
                                                       {"give", kGive},
                                                       {"keep", kSetAffinity},
                                                       {"hold", kDisablePreemption},
                                                       {"let", kEnablePreemption},
                                                       {"priority", kSetPriority}};
  const auto task = [](char digit) {
    return digit == '_' ? kNoTask : static_cast<TaskId>(digit - '0');
  };
  Scheduler scheduler(policy, Urgency{1});
  for (const std::string& text : Split(story, ',')) {
    Words words = Must(SplitWords(text));
    words.resize(4, "0");
    const std::string& head = words[0];
    if (head == "!") {
      scheduler.Interrupt({kTick});
    } else if (head[0] == '>') {
      scheduler.ReturnAmongCores(
          task(head[1]), head.ends_with('-') ? CallResult::kFailed : CallResult::kSucceeded);
    } else if (head[0] == '=') {
      std::vector<TaskId> running;
      for (const char digit : head.substr(1)) running.push_back(task(digit));
      if (const auto error = scheduler.RestOfCores(running)) return error->title;
    } else {
      const Opcode code = kCalls.at(words[1]);
      const auto first = static_cast<uint8_t>(std::stoi(words[2]));
      const auto second = static_cast<uint8_t>(std::stoi(words[3]));
      const bool of_task = OperationOf(code).NamesTask() || code == kCreate;
      scheduler.DispatchAmongCores(task(head[0]));
      scheduler.BeginAmongCores(
          task(head[0]),
          of_task ? Call{code, TaskId{first},
                         static_cast<Urgency>(code == kCreate || code == kSetPriority ? second : 0),
                         0, 0, code == kSetAffinity ? second : uint8_t{}}
                  : Call{.code = code, .ticks = first});
    }
  }
  if (waived != nullptr) *waived = scheduler.TakeWaived();
  return "";
}

const std::string kTwoTasks = "0 create 1 1,>0,=01,";

TEST(SchedulerOnCores, NoReadyTaskOutranksWhatRunsOnACoreThatItMayUse) {
  const Policy policy = PolicyForCores("reference", 2);
  EXPECT_EQ(VerdictOn(policy, "0 create 1 1,>0,=0_"), "core 1 idles while task 1 is ready");
  for (const char* rest : {"=02", "=21", "=20"})
    EXPECT_EQ(VerdictOn(policy, kTwoTasks + "0 create 2 3,>0," + rest), "");
  EXPECT_EQ(VerdictOn(policy, kTwoTasks + "0 create 2 3,>0,=01"),
            "task 1 ran on core 1 instead of task 2");
  const std::string both_kept =
      kTwoTasks + "0 create 2 3,>0,=02,2 keep 2 2,>2,=02," + "2 create 3 2,>2,=32,2 keep 3 2,>2,";
  EXPECT_EQ(VerdictOn(policy, both_kept + "=02"), "");
  EXPECT_EQ(VerdictOn(policy, both_kept + "=32"), "task 3 stayed on core 0");
}

TEST(SchedulerOnCores, OnePriorityRunsAtATimeOnlyIfTheKernelSaysSo) {
  const std::string story = kTwoTasks + "0 priority 0 3,>0,";
  EXPECT_EQ(VerdictOn(PolicyForCores("reference", 2, true), story + "=0_"), "");
  EXPECT_EQ(VerdictOn(PolicyForCores("reference", 2, true), story + "=01"),
            "task 1 kept running on core 1");
  EXPECT_EQ(VerdictOn(PolicyForCores("reference", 2), story + "=0_"),
            "core 1 idles while task 1 is ready");
}

TEST(SchedulerOnCores, ATaskThatHasDisabledPreemptionKeepsItsCoreUntilItEnablesIt) {
  const Policy policy = PolicyForCores("reference", 2);
  const std::string story = kTwoTasks + "1 hold,>1,=01,0 priority 0 5,>0,=01,0 create 2 3,>0,";
  EXPECT_EQ(VerdictOn(policy, story + "=01,1 let,=02"), "");
  EXPECT_EQ(VerdictOn(policy, story + "=02"), "task 1 lost its core");
  EXPECT_EQ(VerdictOn(policy, story + "=01,1 let,>1,=01"),
            "task 1 ran on core 1 instead of task 2");
}

TEST(SchedulerOnCores, ATaskThatAnotherCoreStopsStaysStopped) {
  const Policy policy = PolicyForCores("freertos", 2);
  for (const std::string stop : {"0 suspend 1,", "0 end 1,"}) {
    const std::string race = kTwoTasks + stop + "1 delay 1,>0,=0_,!,";
    EXPECT_EQ(VerdictOn(policy, race + "=0_"), "");
    EXPECT_EQ(VerdictOn(policy, race + ">1,=01"), "task 1 ran although it is not ready");
    EXPECT_EQ(VerdictOn(policy, kTwoTasks + stop + ">0,=01"),
              "task 1 ran although it is not ready");
  }
}

TEST(SchedulerOnCores, TwoTasksMaySuspendEachOther) {
  for (const char* rest : {"=__", ">0,=0_", ">1,=_1"})
    EXPECT_EQ(
        VerdictOn(PolicyForCores("reference", 2), kTwoTasks + "0 suspend 1,1 suspend 0," + rest),
        "");
}

TEST(SchedulerOnCores, ANewTaskMayCallBeforeItsCreationHasReturned) {
  EXPECT_EQ(VerdictOn(PolicyForCores("reference", 2), "0 create 1 5,1 delay 2,>0,=0_"), "");
}

TEST(SchedulerOnCores, OnlyCallsThatOverlapMayTakeEffectInEitherOrder) {
  const Policy policy = PolicyForCores("reference", 2);
  for (const char* result : {">1", ">1-"})
    EXPECT_EQ(VerdictOn(policy, kTwoTasks + "0 give,1 take," + result + ",>0,=01"), "");
  EXPECT_EQ(VerdictOn(policy, kTwoTasks + "0 give,>0,1 take,>1-,=01"),
            "a call failed that should have succeeded");
  EXPECT_EQ(VerdictOn(policy, kTwoTasks + "0 give,>0,0 take,1 take,>0,>1,=01"),
            "a call succeeded that should have failed");
}

// Two handlers give and two tasks poll. Each begins, takes effect and returns, in a random order.
TEST(SchedulerOnCores, EveryInterleavingOfHandlersAndTasksIsAccepted) {
  const Policy policy = PolicyForCores("reference", 2);
  const TaskId running[] = {TaskId{0}, TaskId{1}};
  for (uint64_t seed = 0; seed < 1000; ++seed) {
    Random random(seed);
    Scheduler scheduler(policy, Urgency{1});
    scheduler.DispatchAmongCores(running[0]);
    scheduler.BeginAmongCores(running[0], {Opcode::kCreate, running[1], Urgency{1}});
    scheduler.ReturnAmongCores(running[0], CallResult::kSucceeded);
    ASSERT_FALSE(scheduler.RestOfCores(running));
    int count = 0, stage[4] = {}, number[4] = {};
    CallResult taken[2] = {};
    for (int left = 12; left > 0;) {
      const size_t i = random.Below(4);
      if (stage[i] == 3) continue;
      --left;
      if (const int now = stage[i]++; i >= 2) {
        if (now == 0) number[i] = scheduler.Interrupt({Opcode::kGive});
        if (now == 1) ++count;
        if (now == 2) scheduler.HandlerReturn(number[i], CallResult::kSucceeded);
      } else {
        if (now == 0) scheduler.BeginAmongCores(running[i], {Opcode::kTake});
        if (now == 1)
          taken[i] = count > 0 ? (--count, CallResult::kSucceeded) : CallResult::kFailed;
        if (now == 2) scheduler.ReturnAmongCores(running[i], taken[i]);
      }
    }
    const auto error = scheduler.RestOfCores(running);
    ASSERT_FALSE(error) << seed << ": " << error->title;
  }
}

TEST(SchedulerOnCores, ATaskThatRunsAloneMayStopAnotherBeforeItsCallTakesEffect) {
  Policy policy = PolicyForCores("threadx", 2);
  policy.unpreemptible_runs_alone = true;
  const std::string story = kTwoTasks + "1 hold,>1,=01,0 give,";
  for (const char* result : {">1", ">1-"})
    EXPECT_EQ(VerdictOn(policy, story + "=_1,1 take," + result + ",=_1"), "");
  EXPECT_EQ(VerdictOn(policy, story + ">0,=_1,1 take,>1-,=_1"),
            "a call failed that should have succeeded");
}

// A task that is kept to one core takes the core that was asked to yield for another.
TEST(SchedulerOnCores, TheWaiverForAffinityExcusesNoTaskThatIsItselfKeptBack) {
  const Policy policy = PolicyForCores("freertos", 2);
  const std::string story = kTwoTasks + "0 create 2 3,>0,=02,2 suspend 2,=01,0 suspend 1,>0,=0_,";
  KnownBugSet waived = 0;
  EXPECT_EQ(
      VerdictOn(policy, story + "0 priority 1 5,>0,0 keep 1 2,>0,0 resume 2,>0,0 resume 1,>0,=01",
                &waived),
      "");
  EXPECT_EQ(KnownBugNames(waived), Words{"affinity-misses-yield"});
  EXPECT_EQ(VerdictOn(policy, story + "0 resume 2,>0,0 keep 2 1,>0,=0_"),
            "task 0 ran on core 0 instead of task 2");
}

// Task 2 takes the core of task 1, which may not use the core that was asked to yield for task 2.
TEST(SchedulerOnCores, TheWaiverForAffinityExcusesADisplacedTaskOnlyIfItIsKeptOffSomeCore) {
  const Policy policy = PolicyForCores("freertos", 3);
  const std::string story = "0 create 2 3,>0,=02_,2 suspend 2,=0__,0 create 1 2,>0,=01_,";
  const std::string kept = story + "0 keep 1 3,>0,=01_,";
  KnownBugSet waived = 0;
  EXPECT_EQ(VerdictOn(policy, kept + "0 resume 2,>0,=02_", &waived), "");
  EXPECT_EQ(KnownBugNames(waived), Words{"affinity-misses-yield"});
  EXPECT_NE(VerdictOn(PolicyForCores("reference", 3), kept + "0 resume 2,>0,=02_"), "");
  EXPECT_EQ(VerdictOn(policy, story + "0 resume 2,>0,=02_"), "core 2 idles while task 1 is ready");
  // No core has changed hands.
  EXPECT_EQ(VerdictOn(policy, kept + "0 keep 2 3,>0,0 priority 0 5,>0,0 resume 2,>0,=02_," +
                                  "0 keep 1 5,>0,=02_"),
            "core 2 idles while task 1 is ready");
}

// Task 3 takes the core of task 2, and that one the core of task 1.
TEST(SchedulerOnCores, TheWaiverForAffinityExcusesATaskThatIsDisplacedAtSecondHand) {
  const Policy policy = PolicyForCores("freertos", 3);
  const std::string story =
      "0 create 3 5,>0,=03_,3 suspend 3,=0__,0 create 2 3,>0,=02_,0 create 1 2,>0,=021,";
  EXPECT_EQ(VerdictOn(policy, story + "0 keep 3 3,>0,=021,0 resume 3,>0,=032"), "");
  EXPECT_EQ(VerdictOn(policy, story + "0 resume 3,>0,=032"),
            "task 0 ran on core 0 instead of task 1");
}

TEST(SchedulerOnCores, TheWaiverForAffinityExcusesAskingOnlyTheLessUrgentToYield) {
  const Policy policy = PolicyForCores("freertos", 2, true);
  KnownBugSet waived = 0;
  EXPECT_EQ(VerdictOn(policy,
                      kTwoTasks + "0 suspend 1,>0,=0_,0 keep 1 2,>0,0 priority 1 5,>0,=0_," +
                          "0 resume 1,=__,!,=__",
                      &waived),
            "");
  EXPECT_EQ(KnownBugNames(waived), Words{"affinity-misses-yield"});
}

TEST(SchedulerOnCores, TheWaiverForAnIdleCoreTakesOnePriorityAndEndsAtTheTick) {
  const Policy policy = PolicyForCores("freertos", 2, true);
  const std::string story = kTwoTasks + "1 suspend 1,=0_,0 resume 1,>0,=0_";
  KnownBugSet waived = 0;
  EXPECT_EQ(VerdictOn(policy, story, &waived), "");
  EXPECT_EQ(KnownBugNames(waived), Words{"idle-core-keeps-yield"});
  EXPECT_EQ(VerdictOn(policy, story + ",!,=0_"), "core 1 idles while task 1 is ready");
  EXPECT_EQ(VerdictOn(PolicyForCores("freertos", 2), story), "core 1 idles while task 1 is ready");
}

TEST(SchedulerOnCores, EachWaiverCanBeNamedAlone) {
  for (const std::string& name : PolicyValues("waivers")) {
    Policy policy;
    ASSERT_TRUE(SetPolicyField(policy, "waivers", name).ok());
    EXPECT_EQ(KnownBugNames(policy.waivers), Words{name});
  }
}

// Each call takes effect at some moment between its beginning and its return.
RC_GTEST_PROP(SchedulerOnCores, AnyInterleavingOfAtomicCallsPassesAndAWrongCountDoesNot,
              (uint32_t seed)) {
  Random random(seed);
  const Policy policy =
      PolicyForCores(random.Pick(std::array{"reference", "freertos", "loose"}), 3);
  const std::array running = {TaskId{0}, TaskId{1}, TaskId{2}};
  Scheduler scheduler(policy, Urgency{1});
  for (const TaskId id : {TaskId{1}, TaskId{2}}) {
    scheduler.BeginAmongCores(TaskId{0}, {Opcode::kCreate, id, Urgency{1}});
    scheduler.ReturnAmongCores(TaskId{0}, CallResult::kSucceeded);
  }
  RC_ASSERT(!scheduler.RestOfCores(running));
  int count = 0;
  std::array<int, 3> stage{};
  std::array<CallResult, 3> results{};
  for (int calls = 8; calls > 0 || stage != std::array<int, 3>{};) {
    const TaskId id = random.Pick(running);
    const Opcode code = scheduler.calls()[Index(id)].code;
    int& own = stage[Index(id)];
    if (own == 0 && calls-- <= 0) continue;
    if (own == 0) {
      scheduler.BeginAmongCores(
          id, {random.Pick(std::array{Opcode::kGive, Opcode::kTake, Opcode::kSemaphoreCount})});
    } else if (own == 1) {
      const bool succeeds = code == Opcode::kGive || count > 0;
      results[Index(id)] = AsResult(code == Opcode::kSemaphoreCount ? count : succeeds);
      count += code == Opcode::kGive ? 1 : code == Opcode::kTake && succeeds ? -1 : 0;
    } else {
      scheduler.ReturnAmongCores(id, results[Index(id)]);
    }
    own = (own + 1) % 3;
  }
  RC_ASSERT(!scheduler.RestOfCores(running));
  const bool lies = random.Percent(50);
  scheduler.BeginAmongCores(TaskId{0}, {Opcode::kSemaphoreCount});
  scheduler.ReturnAmongCores(TaskId{0}, AsResult(count + lies));
  RC_ASSERT(scheduler.RestOfCores(running).has_value() == lies);
}

}  // namespace
}  // namespace ctxfuzz
