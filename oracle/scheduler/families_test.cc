// The rules of queues, flags, notifications, timers, pools and streams, and the waivers.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <deque>
#include <map>

#include "base/random.h"
#include "oracle/scheduler/scheduler.h"
#include "tests/support.h"

namespace ctxfuzz {
namespace {

// "queue_send o1 s7 t255" names its fields by letter: k for the task, u for the urgency, then
// object, ticks, value, m for the option, and serial.
Call CallOf(const Words& words) {
  const auto* const row = std::ranges::find(kOperations, words[0], &Operation::name);
  Call call = {row->code};
  for (size_t i = 1; i < words.size(); ++i) {
    const size_t field = std::string_view("?kuotvms").find(words[i][0]);
    if (field != std::string::npos)
      call.Set(static_cast<CallField>(field), std::stoi(words[i].substr(1)));
  }
  return call;
}

// A part of a story is a call of the running task's, "! CALL =RESULT" for a handler's, "> TASK
// RESULT" for a task that comes back, or "idle". Task 0 starts, at priority 1. Returns "wrong", or
// the waivers that the story needs.
std::string Judge(const Policy& policy, const std::string& story) {
  Scheduler scheduler(policy, Urgency{1});
  for (const std::string& part : Split(story, ',')) {
    Words words = Must(SplitWords(part));
    if (words[0] == "idle") {
      if (scheduler.Idle()) return "wrong";
    } else if (words[0] == ">") {
      const CallResult result = words.size() > 2 ? AsResult(std::stoi(words[2])) : CallResult::kAny;
      if (scheduler.Return(static_cast<TaskId>(std::stoi(words[1])), result)) return "wrong";
    } else if (words[0] == "!") {
      const int number = scheduler.Interrupt(CallOf({words.begin() + 1, words.end()}));
      if (words.back()[0] == '=')
        scheduler.HandlerReturn(number, AsResult(std::stoi(words.back().substr(1))));
    } else {
      scheduler.Begin(CallOf(words));
    }
  }
  return Join(KnownBugNames(scheduler.TakeWaived()), " ");
}

struct Case {
  const char* profile;
  std::string story;
  std::string right;
  std::string wrong;
};

void ExpectOnlyTheRightEnding(const Case& one) {
  const Policy policy = Must(FindPolicy(one.profile));
  EXPECT_EQ(Judge(policy, one.story + one.right), "") << one.profile << ": " << one.story;
  EXPECT_EQ(Judge(policy, one.story + one.wrong), "wrong") << one.profile << ": " << one.story;
}

// Task 1 is more urgent, and makes the call that follows.
const std::string kRival = "create k1 u2, > 1, ";
const std::string kFullMailbox = "queue_send o1 s1, > 0 1, " + kRival;
const std::string kTwoFlagWaiters =
    kRival + "flags_wait v1 m2 t255, > 0, create k2 u2, > 2, flags_wait v1 m2 t255, > 0, ";

TEST(Families, EachRuleAcceptsOneEndingAndRejectsAnother) {
  const Case cases[] = {
      {"loose", "queue_send s1, > 0, queue_send_to_front s2, > 0, queue_receive, ", "> 0 2",
       "> 0 1"},
      {"loose", "queue_send s1, > 0, queue_peek, > 0 1, queue_receive, ", "> 0 1", "> 0 0"},
      {"rtx5", "queue_send s1, > 0, queue_send_urgent s2, > 0, queue_receive, ", "> 0 2", "> 0 1"},
      {"loose", kFullMailbox + "queue_send o1 s2 t255, > 0, queue_overwrite o1 s3, ", "> 0", "> 1"},
      {"freertos",
       kFullMailbox + "queue_send o1 s2 t255, > 0, queue_reset o1, > 1 1, queue_peek o1, ", "> 1 2",
       "> 1 0"},
      {"threadx",
       kFullMailbox + "queue_send o1 s2 t255, > 0, queue_reset o1, > 1 1, queue_peek o1, ", "> 1 0",
       "> 1 2"},
      {"loose", kRival + "flags_wait v3 m1 t255, > 0, flags_set v1, ", "> 0", "> 1"},
      {"freertos", kTwoFlagWaiters + "flags_set v1, > 1 1, suspend k1, ", "> 2 1", "> 0"},
      {"rtx5", kTwoFlagWaiters + "flags_set v1, > 1 1, suspend k1, ", "> 0", "> 2 1"},
      {"loose", kRival + "flags_sync v1 m3 t255, > 0, flags_sync v2 m3, > 1 3, flags_get, ",
       "> 1 0", "> 1 3"},
      {"loose", "notify_give, > 0, notify_give, > 0, notify_take, > 0 2, notify_take, ", "> 0 1",
       "> 0 0"},
      {"loose", "notify m1 v5, > 0, notify m2 v6, > 0 0, notify_wait m2, ", "> 0 6", "> 0 7"},
      {"loose", "timer_start v2, > 0, ! tick, > 0, ! tick, ", "! timer_callback =1, > 0", "> 0"},
      {"loose", "timer_start v1, > 0, timer_stop, > 0, ! tick, ", "> 0",
       "! timer_callback =1, > 0"},
      {"loose", "pool_allocate, > 0 1, pool_allocate v1, > 0 1, pool_allocate v2, ", "> 0 0",
       "> 0 1"},
      {"loose", "byte_pool_allocate, > 0, byte_pool_free, > 0, byte_pool_allocate v5, ", "> 0 1",
       "> 0 0"},
      {"freertos", "stream_send v7, > 0 7, stream_send v7, ", "> 0 3", "> 0 7"},
      {"freertos", "stream_send o1 v7, > 0 7, stream_send o1 v7, ", "> 0 0", "> 0 5"},
      {"freertos",
       "stream_set_trigger v3, > 0, " + kRival +
           "stream_receive v9 t255, > 0, "
           "stream_send v2, > 0 2, stream_send v1, ",
       "> 1 3", "> 0 1"},
      {"loose", "create k2 u0, > 0, " + kRival + "join k2, > 0, terminate k2, ", "> 1 1", "> 0"},
      {"threadx", kRival + "semaphore_take t255, > 0, abort_wait k1, ", "> 1 0", "> 0"},
      {"loose", "semaphore_give o3, > 0, semaphore_give o3, > 0, semaphore_give o3, ", "> 0 0",
       "> 0 1"},
      {"loose",
       "mutex_lock o3, > 0, mutex_lock o3, > 0 1, " + kRival +
           "mutex_lock o3 t255, > 0, mutex_unlock o3, ",
       "> 0", "> 1"},
      {"loose", "mutex_lock o4, > 0, " + kRival + "mutex_lock o4 t255, > 0, get_priority, ",
       "> 0 1", "> 0 2"},
      {"threadx", kRival + "semaphore_take t255, > 0, semaphore_delete, ", "> 1 0", "> 0"},
  };
  for (const Case& one : cases) ExpectOnlyTheRightEnding(one);
}

TEST(Families, WithoutSlicesAnEqualDoesNotPreempt) {
  ExpectOnlyTheRightEnding(
      {"freertos", "create k1 u1, > 0, suspend k1, > 0, resume k1, ", "> 0", "> 1"});
}

TEST(Families, OnlySomeKernelsLetAHandlerSeeFlagsThatAWaiterClears) {
  const std::string story =
      kRival + "flags_wait v1 m2 t255, > 0, flags_set v1, ! flags_get =1, > 1 1";
  EXPECT_EQ(Judge(Must(FindPolicy("freertos")), story), "");
  EXPECT_EQ(Judge(Must(FindPolicy("reference")), story), "wrong");
}

TEST(Families, OnlyRtxCountsAnUrgentMessageLate) {
  const std::string story =
      "queue_send o2 s1, > 0, queue_send_urgent o2 s2, ! queue_receive o2 =2, ! queue_count o2 =0, "
      "> 0 1";
  EXPECT_EQ(Judge(Must(FindPolicy("rtx5")), story), "");
  EXPECT_EQ(Judge(Must(FindPolicy("reference")), story), "wrong");
}

TEST(Families, ASenderMayIgnoreRoomOnlyIfItCameTooLate) {
  const Policy policy = Must(FindPolicy("freertos"));
  const std::string start = kRival + "suspend k1, > 0, queue_send o1 s1, > 0, queue_send o1 s2 ";
  const std::string rest =
      ", ! resume k1, > 1, ! tick, > 1, queue_receive o1, > 1 1, suspend k1, > 0 0";
  EXPECT_EQ(Judge(policy, start + "t1" + rest), "");
  EXPECT_EQ(Judge(policy, start + "t2" + rest), "wrong");
}

TEST(Waivers, EachExcusesItsBugAndIsCountedAndCanBeLifted) {
  const std::string aborted = kRival + "semaphore_take t255, > 0, abort_wait k1, ";
  const std::tuple<const char*, const char*, std::string> cases[] = {
      {"rtx5", "unlock-misses-reschedule",
       kRival + "semaphore_take t255, > 0, scheduler_lock, > 0, semaphore_give, > 0, "
                "scheduler_unlock, > 0"},
      {"freertos", "poll-skips-clear-on-entry",
       "notify m1 v3, > 0, notify_clear, > 0, notify_wait v1 m1, > 0 0, notify_clear_bits, > 0 4"},
      {"freertos", "abort-outlives-wait",
       "create k1 u0, > 0, delay t1, > 1, semaphore_take t255, idle, ! tick, > 0, abort_wait k1, "
       "> 0 1, semaphore_give, > 0, suspend k0, > 1 1, semaphore_take t255, > 1 0"},
      {"freertos", "abort-of-woken-task",
       "create k1 u0, > 0, suspend k1, > 0, abort_wait k1, ! resume k1, > 0 1"},
      {"threadx", "abort-misses-reschedule", aborted + "! semaphore_give =1, > 0 0"},
      {"rtx5", "receiver-woken-as-sender",
       "queue_send s1, > 0, queue_receive t255, ! queue_receive =1, > 0 254"},
  };
  for (const auto& [profile, waiver, story] : cases) {
    Policy policy = Must(FindPolicy(profile));
    EXPECT_EQ(Judge(policy, story), waiver);
    policy.waivers = 0;
    EXPECT_EQ(Judge(policy, story), "wrong") << waiver;
  }
}

TEST(Waivers, NoneExcusesItsNeighbor) {
  const Policy freertos = Must(FindPolicy("freertos"));
  EXPECT_EQ(Judge(freertos, "create k1 u0, > 0, suspend k1, > 0, abort_wait k1, ! tick, > 0 1"),
            "wrong");
  EXPECT_EQ(Judge(freertos, "semaphore_take t255, > 0 0"), "wrong");
  EXPECT_EQ(Judge(Must(FindPolicy("threadx")),
                  kRival + "semaphore_take t255, > 0, abort_wait k1, ! tick, > 0"),
            "wrong");
  EXPECT_EQ(Judge(Must(FindPolicy("rtx5")),
                  "queue_send s1, > 0, queue_receive, ! queue_receive =1, > 0 254"),
            "wrong");
}

TEST(Families, AQueueIsADequeUnderEachProfileAndNothingElse) {
  EXPECT_TRUE(rc::check([](uint64_t seed) {
    Random random(seed);
    const Policy policy =
        Must(FindPolicy(random.Pick(std::array{"loose", "freertos", "threadx", "rtx5"})));
    const uint8_t queue = random.Below(kQueues);
    Scheduler scheduler(policy, Urgency{1});
    std::deque<int> plain;
    for (uint32_t serial = 1; serial < 40; ++serial) {
      using enum Opcode;
      const Opcode code = random.Pick(std::array{kQueueSend, kQueueSendToFront, kQueueReceive});
      int right = static_cast<int>(plain.size()) < kQueueLengths[queue] ? 1 : 0;
      if (code == kQueueReceive) {
        right = plain.empty() ? 0 : plain.front();
        if (!plain.empty()) plain.pop_front();
      } else if (right != 0) {
        plain.insert(code == kQueueSend ? plain.end() : plain.begin(), static_cast<int>(serial));
      }
      scheduler.Begin({.code = code, .object = queue, .serial = serial});
      RC_ASSERT(Scheduler(scheduler).Return(TaskId{0}, AsResult(right ^ 1)).has_value());
      RC_ASSERT(!scheduler.Return(TaskId{0}, AsResult(right)).has_value());
    }
  }));
}

}  // namespace
}  // namespace ctxfuzz
