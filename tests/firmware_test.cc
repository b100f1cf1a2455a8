// How `kernel` takes a kernel out of a firmware's build, on the toy kernel.
#include <gmock/gmock.h>

#include "tests/program.h"

namespace ctxfuzz {
namespace {

using testing::HasSubstr;
using testing::Not;

class Firmware : public testing::Test {
 protected:
  Firmware() { std::filesystem::copy(SourcePath("tests/data/toy"), scratch_.path()); }

  void Describe(const std::string& command, const Words& files = {"toy.c", "main.c"}) {
    nlohmann::json entries;
    for (const std::string& file : files) {
      entries.push_back({{"directory", "."},
                         {"file", Split(file, ' ').back()},
                         {"command", command + " -c " + file}});
    }
    scratch_.Write("compile_commands.json", entries.dump());
  }

  Invocation Fuzz(Words more = {}) {
    more.insert(more.begin(),
                {"kernel", "--api", "toy.c", "--compile-commands", ".", "--runs", "100", "--seed",
                 "1", "--builds", "1", "--jobs", "1", "--no-straight-line", "--json"});
    return Ctxfuzz(scratch_, more);
  }

  // The toy calls os_die in cf_delay, and `application` is the rest of main.c.
  Invocation FuzzWith(const std::string& application, const std::string& handler = "os_die") {
    scratch_.Write("main.c", application + "\nint main(void) { return 0; }\n");
    Describe(kM3 + " -DHANDLER=" + handler);
    return Fuzz();
  }

  void Edit(const std::string& from, const std::string& to) {
    const std::string text = Must(ReadFile(scratch_.path() / "toy.c"));
    ASSERT_THAT(text, HasSubstr(from));
    scratch_.Write("toy.c", ReplaceAll(text, from, to));
  }

  static std::string Gaps(const Invocation& run) { return run.Json()["evidence"]["gaps"].dump(); }

  int Replay(const Invocation& run, Words more = {}) {
    more.insert(more.begin(), {"replay", run.Json()["findings"][0]["path"]});
    return Ctxfuzz(scratch_, more).status;
  }

  inline static const std::string kM3 = kGccO2 + " -mcpu=cortex-m3 -mthumb";
  Scratch scratch_;
};

TEST_F(Firmware, AScheduleFindingHasItsRuleItsTasksAndTheKernelsOwnCalls) {
  const std::string sequence =
      scratch_.Write("race.txt",
                     "create task=1 priority=4\nsemaphore_take semaphore=0 timeout=2\n"
                     "  interrupt semaphore_give semaphore=0\n");
  const Invocation run =
      Ctxfuzz(scratch_, {"kernel", "--api", SourcePath("docs/examples/minirtos/binding.c"),
                         "--source", SourcePath("docs/examples/minirtos/kernel.c"), "--source",
                         SourcePath("docs/examples/minirtos/port.S"), "--target", "cortex-m3",
                         "--cc", kGccO2, "--sequence", sequence, "--jobs", "1", "--json"});
  ASSERT_EQ(run.status, 1) << run.err;
  const auto finding = run.Json()["findings"][0];
  EXPECT_THAT(finding["rule"].get<std::string>(), HasSubstr("ready"));
  EXPECT_THAT(finding["tasks"].dump(), HasSubstr("should run"));
  EXPECT_THAT(finding["details"].dump(), HasSubstr("(os_sem_take)"));
}

// The toy saves no FP register.
TEST_F(Firmware, HardFloatIsSeenWhereverItComesFrom) {
  scratch_.Write("hard.cfg", "--target=arm-none-eabi -mcpu=cortex-m4 -mfloat-abi=hard\n");
  scratch_.Write("hard.specs", "*self_spec:\n%<mfloat-abi=* -mfloat-abi=hard -mfpu=fpv4-sp-d16\n");
  scratch_.WriteScript("board-gcc",
                       "#!/bin/sh\nexec arm-none-eabi-gcc -mcpu=cortex-m4 -mhard-float \"$@\"\n");
  for (const char* command : {"clang --target=thumbv7em-none-eabihf", "clang --config ./hard.cfg",
                              "./board-gcc", "arm-none-eabi-gcc -mcpu=cortex-m4 -specs=hard.specs",
                              "/absent/thumbv7em-none-eabihf-clang"}) {
    Describe(command, {"empty.c"});
    const Invocation run = Fuzz({"--cc", kGccO2});
    EXPECT_EQ(run.status, 1) << command << run.err;
    if (command[0] == '/') {
      EXPECT_THAT(Gaps(run), HasSubstr("is not installed"));
    }
  }
}

TEST_F(Firmware, AnFpuThatIsSwitchedOffIsNotUsed) {
  Describe(kGccO2 + " -mcpu=cortex-m4+nofp -mfloat-abi=softfp", {"empty.c"});
  EXPECT_EQ(Fuzz().status, 0);
}

TEST_F(Firmware, ABigEndianOneIsRefused) {
  Describe("clang --target=thumbebv7m-none-eabi", {"empty.c"});
  EXPECT_THAT(Fuzz({"--target", "cortex-m3"}).err, HasSubstr("big-endian"));
}

TEST_F(Firmware, AFunctionThatNeverReturnsIsAnAssertionHandler) {
  for (const char* body :
       {"__asm__ volatile(\"cpsid i\"); for (;;) {}", "__builtin_trap();", "log_it(); halt();",
        "volatile int go = 0; *(volatile int*)0x40001000 = 1; while (!go) log_it();",
        "static volatile int go; while (!go) log_it();"}) {
    const Invocation run = FuzzWith(fmt::format(
        "void log_it(void); void halt(void) {{ for (;;) log_it(); }} void os_die() {{ {} }}",
        body));
    ASSERT_EQ(run.status, 1) << body << run.err;
    EXPECT_THAT(run.out, HasSubstr("assertion failed at toy.c"));
    EXPECT_THAT(Gaps(run), HasSubstr("os_die never returns"));
    EXPECT_EQ(Replay(run), 1);
  }
}

TEST_F(Firmware, AHandlerThatMayReturnIsLinkedAsItIs) {
  const Invocation run = FuzzWith(
      "void log_it(void);\nvoid os_die(const char* f, int line) { log_it(); while (line) {} }");
  ASSERT_EQ(run.status, 1) << run.err;
  EXPECT_THAT(Gaps(run), HasSubstr("stands in for log_it"));
  EXPECT_EQ(Replay(run), 1);
  EXPECT_EQ(FuzzWith("void os_die(const char* f, int line) { if (line < 0) for (;;) {} }").status,
            0);
  EXPECT_EQ(FuzzWith("void os_die() { for (volatile int i = 0; i < 3; ++i) {} }").status, 0);
  EXPECT_EQ(FuzzWith("int count; void os_assert() { ++count; }", "os_assert").status, 0);
}

TEST_F(Firmware, TheApplicationsHandlerReplacesAWeakOne) {
  Edit("void HANDLER(const char *file, int line);",
       "void HANDLER(const char *file, int line); void tick(void);");
  Edit("void cf_yield(void) {}", "void cf_yield(void) { tick(); }");
  scratch_.Write("weak.c", "void tick(void) {}\n__attribute__((weak)) void os_die() {}\n");
  Describe(kM3 + " -DHANDLER=os_die", {"toy.c", "weak.c", "main.c"});
  EXPECT_EQ(Fuzz().status, 1);
}

TEST_F(Firmware, AHookThatNeedsTheBoardOrMainIsLeftOutAndListed) {
  for (const char* hook : {"void os_die() { while (!*(volatile int*)0x40001000) {} }",
                           "int* count; void set_up(int* p) { count = p; } void os_die() { if "
                           "(++*count) for (;;) {} }"}) {
    const Invocation run = FuzzWith(hook);
    EXPECT_EQ(run.status, 0) << hook << run.err;
    EXPECT_THAT(Gaps(run), HasSubstr("returns 0 stands in for os_die"));
  }
}

TEST_F(Firmware, TheApplicationsVariablesAndResultsAreReal) {
  Edit("  app_clock();",
       "  extern int limit; if (app_clock() != 8 || limit++ < 7) __builtin_trap();");
  scratch_.Write("main.c",
                 "int limit = 7; void board(void); unsigned long app_clock(void) { return 8; }\n"
                 "void SysTick_Handler(void) { board(); } int main(void) { board(); }\n");
  Describe(kM3 + " -DCLOCK");
  const Invocation run = Fuzz();
  EXPECT_EQ(run.status, 0) << run.out << run.err;
}

TEST_F(Firmware, ANameThatIsNoOperationGetsAWarning) {
  Edit("void cf_yield(void) {}",
       "void cf_yield(void) {}\nvoid CF_Exit(void) {}\nstatic void cf_suspnd(void) {}");
  for (const std::string& command : {kM3, std::string("clang -O2 --target=thumbv7m-none-eabi")}) {
    Describe(command + " -DTYPO", {"toy.c"});
    const Invocation run = Fuzz();
    EXPECT_EQ(run.status, 0) << run.err;
    EXPECT_THAT(run.out, HasSubstr("warning: cf_set_prio is no operation"));
    for (const char* name : {"cf_set_priority", "cf_exit", "cf_suspend"}) {
      EXPECT_THAT(Gaps(run), HasSubstr(std::string("The nearest is ") + name));
    }
    EXPECT_THAT(run.out, Not(HasSubstr("cf_take is")));
  }
}

TEST_F(Firmware, CxxTakesPartWithItsLibraryAndConstructors) {
  Describe(kM3 + " -DCLOCK", {"toy.c", "clock.cpp"});
  EXPECT_EQ(Fuzz().status, 0);
  Edit("  app_clock();", "  if (app_clock() != 3) __builtin_trap();");
  scratch_.Write("clock.x",
                 "#include <vector>\nstatic std::vector ticks{1, 2, 3};\n"
                 "extern \"C\" unsigned long app_clock() { return ticks.size(); }\n");
  Describe(kM3 + " -DCLOCK", {"toy.c", "-std=c++17 -x c++ clock.x"});
  const Invocation clean = Fuzz({"--cc", kGccO2, "--cc", "clang -O2"});
  EXPECT_EQ(clean.status, 0) << clean.out << clean.err;
  const Invocation run = Fuzz({"-D", "BUG_PICK"});
  ASSERT_EQ(run.status, 1) << run.err;
  EXPECT_EQ(Replay(run, {"--stored"}), 1);
}

TEST_F(Firmware, AHeaderThatHidesAnotherCountsInRunsAndReplays) {
  Edit("#define ICSR", "#include \"config.h\"\n#define ICSR");
  scratch_.Write("b/config.h", "");
  Describe(kM3 + " -Ib", {"toy.c"});
  EXPECT_EQ(Fuzz().status, 0);
  const std::string hiding = scratch_.Write("config.h", "#define BUG_PICK\n");
  const Invocation first = Fuzz();
  ASSERT_EQ(first.status, 1);
  std::filesystem::remove(hiding);
  EXPECT_EQ(Replay(first), 0);

  scratch_.Write("b/config.h", "#define BUG_PICK\n");
  const Invocation second = Fuzz();
  ASSERT_EQ(second.status, 1);
  EXPECT_EQ(Replay(second), 1);
  scratch_.Write(hiding, "");
  EXPECT_EQ(Replay(second), 0);
  EXPECT_EQ(Replay(second, {"--stored"}), 1);
}

TEST_F(Firmware, AHeaderThatTheEnvironmentSuppliesIsNoticed) {
  Edit("#define ICSR", "#if __has_include(<fault.h>)\n#define BUG_PICK\n#endif\n#define ICSR");
  scratch_.Write("elsewhere/fault.h", "");
  const Words arguments = {
      "kernel", "--api", "toy.c",  "--source", "empty.c", "--target", "cortex-m3",
      "--cc",   kGccO2,  "--runs", "100",      "--seed",  "1",        "--no-straight-line"};
  EXPECT_EQ(Ctxfuzz(scratch_, arguments).status, 0);
  EXPECT_EQ(Ctxfuzz(scratch_, arguments, {"CPATH=elsewhere"}).status, 1);
}

TEST_F(Firmware, AReplayThatCannotTryAFailingBuildIsNotClean) {
  Describe(kM3 + " -DBUG_PICK", {"toy.c"});
  const Invocation run = Fuzz();
  ASSERT_EQ(run.status, 1);
  Edit("#ifdef BUG_PICK", "#if 0");
  EXPECT_EQ(Replay(run), 0);
  const Path file =
      scratch_.path() / run.Json()["findings"][0]["path"].get<std::string>() / "finding.json";
  auto json = nlohmann::json::parse(Must(ReadFile(file)));
  json["compilers"].push_back("clang-999 -O2");
  scratch_.Write(file, json.dump());
  EXPECT_EQ(Replay(run), 3);
}

}  // namespace
}  // namespace ctxfuzz
