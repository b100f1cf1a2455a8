// `replay --application`: the application fails on QEMU with the fault, and passes without it.
#include <gmock/gmock.h>

#include "base/process.h"
#include "tests/program.h"

namespace ctxfuzz {
namespace {

using testing::HasSubstr;
using testing::Not;

class Application : public testing::Test {
 protected:
  Application() { std::filesystem::copy(SourcePath("tests/data/toy"), scratch_.path()); }

  void Find(Words arguments) {
    Append(arguments, {"--cc", kGccO2, "--jobs=1", "--seed=1", "--json"});
    const Invocation run = Ctxfuzz(scratch_, arguments);
    ASSERT_EQ(run.status, 1) << run.err;
    finding_ = run.Json()["findings"][0]["path"];
  }

  void FindInToy(Words more) {
    more.insert(more.begin(), {"kernel", "--api=toy.c", "--source=empty.c", "--target=cortex-m3",
                               "--no-straight-line"});
    Find(more);
  }

  Invocation Confirm() {
    return Ctxfuzz(scratch_, {"replay", finding_, "--application", "my app"});
  }

  void Fix(const std::string& from, const std::string& to) {
    const std::string text = Must(ReadFile(scratch_.path() / "toy.c"));
    ASSERT_THAT(text, HasSubstr(from));
    scratch_.Write("toy.c", ReplaceAll(text, from, to));
  }

  int RunScript() {
    return Must(RunProcess({"sh", "my app/run.sh"}, {.directory = scratch_.path()})).code;
  }

  void ExpectConfirmed() {
    const Invocation run = Confirm();
    EXPECT_EQ(run.status, 1) << run.err;
    EXPECT_THAT(run.out, HasSubstr(" confirmed: the application shows it"));
  }

  void ExpectGone() {
    const Invocation run = Confirm();
    EXPECT_EQ(run.status, 0) << run.out << run.err;
    EXPECT_THAT(run.out, HasSubstr("qemu: the application passes"));
  }

  Scratch scratch_;
  std::string finding_;
};

TEST_F(Application, AMissedSwitchShowsUntilItIsFixed) {
  FindInToy({"-DBUG_ISR", "--runs=300"});
  ExpectConfirmed();
  EXPECT_EQ(RunScript(), 1);
  Fix("#ifdef BUG_ISR", "#if 0");
  ExpectGone();
  EXPECT_EQ(RunScript(), 0);
}

TEST_F(Application, AFailedAssertionShowsUntilItIsFixed) {
  FindInToy({"-DHANDLER=os_assert_failed", "--runs=300"});
  ExpectConfirmed();
  Fix("ASSERT(ticks != 2)", "");
  ExpectGone();
}

TEST_F(Application, AnInterruptIsSweptOverTheCallThatItMustLandIn) {
  Fix("if (others >= 2 && !seen", "if (!seen");
  scratch_.Write("race.txt",
                 "semaphore_take semaphore=0 timeout=2\n  interrupt semaphore_give semaphore=0\n");
  FindInToy({"-DBUG_WINDOW", "--sequence=race.txt"});
  ExpectConfirmed();
  EXPECT_THAT(Must(ReadFile(scratch_.path() / "my app/application.c")),
              HasSubstr("app_pend_soon(APP_"));
  Fix("#ifdef BUG_WINDOW", "#if 0");
  ExpectGone();
}

TEST_F(Application, ItHasOnlyTheCallsThatTheFindingUses) {
  const std::string fault = "boost-passes-two-owners";
  Find({"switch", "--fault", fault, "--sequence", SourcePath("corpus/faults/" + fault + ".txt")});
  ExpectConfirmed();
  const std::string source = Must(ReadFile(scratch_.path() / "my app/application.c"));
  EXPECT_THAT(source, HasSubstr("os_mutex_lock("));
  for (const char* word : {"os_sched_lock", "mailbox", "#if", "ctxfuzz_"})
    EXPECT_THAT(source, Not(HasSubstr(word)));
}

TEST_F(Application, ItFollowsQueuesAndTheCallbacksOfTimers) {
  const std::pair<const char*, const char*> cases[] = {
      {"queue-copies-whole-words", "queue_send 1 0\nqueue_receive 1 0\n"},
      {"timer-one-for-each-tick", "timer_start 0 1 give\ntimer_start 2 1 nothing\ndelay 2\n"}};
  for (const auto& [fault, sequence] : cases) {
    scratch_.Write("steps.txt", sequence);
    Find({"switch", "--fault", fault, "--sequence=steps.txt"});
    ExpectConfirmed();
  }
}

TEST_F(Application, WhatCannotBeConfirmedSaysWhy) {
  FindInToy({"-DMISALIGN", "--runs=50"});
  const Invocation run = Confirm();
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.out, HasSubstr("not confirmed: no application was written"));
  scratch_.Write("my app/application.c", "mine");
  EXPECT_EQ(Confirm().status, 2);
  EXPECT_EQ(Must(ReadFile(scratch_.path() / "my app/application.c")), "mine");
}

}  // namespace
}  // namespace ctxfuzz
