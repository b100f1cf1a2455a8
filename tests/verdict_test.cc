// `switch` and `kernel` say clean only for work that they did, and show that work.
#include <gmock/gmock.h>

#include "tests/program.h"

namespace ctxfuzz {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

class Verdicts : public testing::Test {
 protected:
  Verdicts() { scratch_.Write("toy.c", Must(ReadFile(SourcePath("tests/data/toy/toy.c")))); }

  void Edit(const std::string& from, const std::string& to) {
    const std::string text = Must(ReadFile(scratch_.path() / "toy.c"));
    ASSERT_THAT(text, HasSubstr(from));
    scratch_.Write("toy.c", ReplaceAll(text, from, to));
  }

  Invocation Run(Words arguments, const Words& more) {
    Append(arguments, {"--runs", "1500", "--seed", "1", "--json"});
    if (!HasWord(more, "--cc")) Append(arguments, {"--cc", kGccO2});
    Append(arguments, more);
    return Ctxfuzz(scratch_, arguments);
  }
  Invocation Toy(const Words& more) {
    return Run({"kernel", "--api", "toy.c", "--source", SourcePath("tests/data/toy/empty.c"),
                "--target", "cortex-m3"},
               more);
  }
  Invocation Switch(const Words& more) { return Run({"switch"}, more); }
  int Replay(const nlohmann::json& finding) {
    return Ctxfuzz(scratch_, {"replay", finding["path"]}).status;
  }
  static Words GapsOf(const Invocation& run) { return run.Json()["evidence"]["gaps"]; }

  Scratch scratch_;
};

TEST_F(Verdicts, CleanShowsWhatItRestsOn) {
  const Invocation run = Toy({});
  ASSERT_EQ(run.status, 0) << run.out << run.err;
  const auto evidence = run.Json()["evidence"];
  for (const char* name :
       {"create", "delay", "semaphore_take", "semaphore_give_from_isr", "tick"}) {
    EXPECT_GT(evidence["operations"][name], 100) << name;
  }
  EXPECT_EQ(evidence["operations"]["mutex_lock"], 0);
  EXPECT_THAT(GapsOf(run), Contains(testing::ContainsRegex("mutex_lock.*no function")));
  EXPECT_THAT(GapsOf(run), Contains(HasSubstr("never wrapped")));
  EXPECT_EQ(evidence["policy"], "loose");
  EXPECT_EQ(evidence["coverage"]["functions_run"], evidence["coverage"]["functions"]);
}

TEST_F(Verdicts, CodeThatTheLinkerDropsCountsAsNotRun) {
  Edit("void cf_yield", "int never_called(int x) {\n return x * 3;\n}\nvoid cf_yield");
  const auto coverage = Toy({}).Json()["evidence"]["coverage"];
  EXPECT_EQ(coverage["functions_run"].get<int>() + 1, coverage["functions"]);
  EXPECT_LT(coverage["lines_run"], coverage["lines"]);
}

TEST_F(Verdicts, ATickThatIsNeverStartedIsAFindingUnlessTheApplicationStartsIt) {
  const auto finding = Toy({"-DNO_TICK"}).Json()["findings"][0];
  ASSERT_EQ(finding["title"], "the tick is never started");
  EXPECT_THAT(finding["caveat"], HasSubstr("application_starts_tick"));
  EXPECT_EQ(Replay(finding), 1);
  Edit(".most_urgent = 7", ".most_urgent = 7, .application_starts_tick = 1");
  EXPECT_EQ(Replay(finding), 0);
  EXPECT_THAT(GapsOf(Toy({"-DNO_TICK"})), Contains(HasSubstr("the application starts the tick")));
}

TEST_F(Verdicts, ATickThatCannotFireIsAFinding) {
  const std::string edits[][3] = {
      {"0xe000e010 = 7", "0xe000e010 = 5", "the tick is never started"},
      {"0xe000e010 = 7", "0xe000e010 = 6", "the tick is never started"},
      {"0xe000e014 = 16000", "0xe000e014 = 0", "the tick is never started"},
      {"count[s] -= got;", "count[s] -= got; if (got) *(volatile int*)0xe000e010 = 0;",
       "the tick is stopped"}};
  for (const auto& [from, to, title] : edits) {
    Edit(from, to);
    EXPECT_EQ(Toy({}).Json()["findings"][0]["title"], title) << to;
    Edit(to, from);
  }
}

TEST_F(Verdicts, AFaultBeforeTheFirstTaskIsAFindingThatReplays) {
  const auto finding = Toy({"-DMISALIGN"}).Json()["findings"][0];
  ASSERT_EQ(finding["kind"], "stack");
  EXPECT_EQ(Replay(finding), 1);
  Edit("push {lr}; bl pick; pop {lr};", "bl pick;");
  EXPECT_EQ(Replay(finding), 0);
  Edit("cf_create_first_task();", "cf_create_first_task(); __builtin_trap();");
  EXPECT_EQ(Toy({}).Json()["findings"][0]["kind"], "fault");
}

TEST_F(Verdicts, AWaitForEverSaysWhereAndForWhat) {
  for (const char* level : {" -O0", " -O2"}) {
    const Invocation run = Toy({"-DWAIT", "--cc", kGcc + level});
    EXPECT_EQ(run.status, 2);
    EXPECT_THAT(run.err, HasSubstr("waits for ever in cf_start"));
    EXPECT_THAT(run.err, HasSubstr("toy.c:64"));
    EXPECT_THAT(run.err, HasSubstr("a change of other_core_ready"));
    EXPECT_THAT(run.err, Not(HasSubstr("assertion")));
  }
  Edit("count[s] -= got;", "count[s] -= got; while (got && !*(volatile int*)0x40001000) {}");
  const auto finding = Toy({}).Json()["findings"][0];
  EXPECT_EQ(finding["kind"], "hang");
  EXPECT_THAT(finding["explanation"][0], HasSubstr("the peripheral register at 0x40001000"));
}

TEST_F(Verdicts, ABindingThatCannotStartItsKernelIsToldSo) {
  Edit("  unlock();\n  for (;;) {}", "");
  const Invocation run = Toy({});
  EXPECT_EQ(run.status, 2);
  EXPECT_THAT(run.err, HasSubstr("cf_start returned"));
}

TEST_F(Verdicts, ANamedBuildThatFailsIsNeverClean) {
  const Words builds = {"--cc", kGccO2, "--cc", kGccO2 + " -fno-such-flag"};
  for (const Words& mode : {Words{}, Words{"--sweep", "--runs", "1"}}) {
    Words arguments = builds;
    Append(arguments, mode);
    const Invocation run = Switch(arguments);
    EXPECT_EQ(run.status, 3);
    EXPECT_THAT(run.Json()["reason"], HasSubstr("-fno-such-flag"));
  }
  EXPECT_NE(Toy(builds).status, 0);
  // One sequence leaves nothing for the second build.
  EXPECT_EQ(Switch({"--cc", kGccO2, "--cc", kGcc + " -Os", "--runs", "1"}).status, 3);
}

TEST_F(Verdicts, AMuteThatMatchesNothingGetsANote) {
  const std::string signature = Toy({"-DBUG_ISR"}).Json()["findings"][0]["signature"];
  const Invocation typo = Toy({"-DBUG_ISR", "--mute", signature + "x"});
  EXPECT_EQ(typo.status, 1);
  EXPECT_THAT(typo.out, HasSubstr("x matched nothing. The nearest signature is " + signature));
  EXPECT_THAT(Toy({"-DBUG_ISR", "--mute", signature}).out, Not(HasSubstr("matched nothing")));
}

TEST_F(Verdicts, EachStateOfAnInterruptedTaskIsReached) {
  for (const char* target : {"cortex-m0", "cortex-m3", "cortex-m4f", "cortex-a9", "arm926"}) {
    const Invocation run = Switch({"--target", target});
    EXPECT_EQ(run.status, 0) << run.out << run.err;
    const auto states = run.Json()["evidence"]["interrupted_states"];
    EXPECT_GT(states["sp%8=4"], 100) << target;
    for (const auto& [state, count] : states.items()) EXPECT_GT(count, 0) << target << state;
  }
}

TEST_F(Verdicts, ADroppedPaddingBitIsCaughtInEveryBuild) {
  for (const char* level : {" -O0", " -O2", " -Os"}) {
    const Invocation run = Switch({"--fault", "frame-padding-dropped", "--cc", kGcc + level});
    EXPECT_EQ(run.Json()["findings"][0]["registers"], Words{"sp"}) << level;
  }
}

TEST_F(Verdicts, MinimisingKeepsASequenceThatFailsAndSaysSo) {
  ASSERT_EQ(Switch({"--corpus", "corpus"}).status, 0);
  const Invocation run =
      Switch({"--corpus", "corpus", "--minimize", "--fault", "yield-keeps-turn"});
  EXPECT_EQ(run.status, 3);
  EXPECT_THAT(run.out, HasSubstr("of the corpus failed"));
}

TEST_F(Verdicts, AFileThatCannotBeWrittenIsAnError) {
  scratch_.Write("file", "");
  EXPECT_EQ(Switch({"--corpus", "file"}).status, 2);
  EXPECT_EQ(Switch({"--coverage", "file/lines.json"}).status, 2);
}

}  // namespace
}  // namespace ctxfuzz
