// `kernel` on the reference kernel, which reaches it as a user's would.
#include <gmock/gmock.h>

#include "tests/program.h"

namespace ctxfuzz {
namespace {

using testing::HasSubstr;

class Kernel : public testing::Test {
 protected:
  Kernel() {
    std::filesystem::copy(SourcePath("guest"), scratch_.path() / "my os",
                          std::filesystem::copy_options::recursive);
    scratch_.Write("main.c", "void board(void); int main(void) { board(); }\n");
    scratch_.Write("broken.c", "#include <vendor.h>\n");
    Describe("-mcpu=cortex-m4 -mfpu=fpv4-sp-d16 -mfloat-abi=hard");
  }

  void Describe(const std::string& core) {
    nlohmann::json entries;
    for (const char* file : {"my os/kernel/arch.S", "my os/kernel/curtid.c", "my os/kernel/sched.c",
                             "my os/kernel/sync.c", "my os/kernel/task.c", "my os/kernel/wait.c",
                             "my os/ports/preemptive_v7m.S", "main.c", "broken.c"}) {
      entries.push_back(
          {{"directory", "."},
           {"file", std::string("../") + file},
           {"command",
            "arm-none-eabi-gcc -mthumb -O2 -fcyclomatic-complexity @flags -c x " + core}});
    }
    scratch_.Write("build/flags", "-DKERNEL_PREEMPTIVE=1 \"-I../my os/kernel\"");
    scratch_.Write("build/compile_commands.json", entries.dump());
  }

  void Edit(const std::string& file, const std::string& from, const std::string& to) {
    const std::string text = Must(ReadFile(scratch_.path() / "my os" / file));
    ASSERT_THAT(text, HasSubstr(from));
    scratch_.Write("my os/" + file, ReplaceAll(text, from, to));
  }

  Invocation Fuzz(Words more = {"--builds", "1", "--no-straight-line"}) {
    Append(more, {"--api", "my os/bindings/reference.c", "--compile-commands", "build", "--runs",
                  "2000", "--seed", "1"});
    more.insert(more.begin(), "kernel");
    return Ctxfuzz(scratch_, more);
  }

  Scratch scratch_;
};

TEST_F(Kernel, ACorrectOneIsCleanOverTheMatrixAndAsStraightLineC) {
  const Invocation run = Fuzz({"--builds", "3", "--json"});
  EXPECT_EQ(run.status, 0) << run.out << run.err;
  EXPECT_THAT(run.out, HasSubstr("on cortex-m4f: 7 of 9 files, policy reference"));
  EXPECT_THAT(run.out, HasSubstr("left out: -fcyclomatic-complexity"));
  EXPECT_EQ(run.Json()["stats"]["builds"], 3);
  EXPECT_GT(run.Json()["stats"]["straight_line_operations"], 100);
}

TEST_F(Kernel, APartOfTheBindingWhoseFilesAreNotBuiltIsAGap) {
  const Invocation run =
      Fuzz({"--builds=1", "--no-straight-line", "--source", "my os/kernel/objects/waiters.c",
            "--source", "my os/kernel/objects/messages.c", "--json"});
  EXPECT_EQ(run.status, 0) << run.out << run.err;
  EXPECT_GT(run.Json()["evidence"]["operations"]["queue_receive"], 0);
  EXPECT_THAT(run.out, HasSubstr("the binding's part for streams is left out: no file defines"));
}

TEST_F(Kernel, AWaiverIsCountedAndStrictLiftsIt) {
  Edit("kernel/sched.c", "void schedUnlock(void) {\n",
       "void schedUnlock(void) {\n  --lockCount;\n  return;\n");
  scratch_.Write("policy.toml", "waivers = 'Unlock-Misses-Reschedule'\r\n");
  scratch_.Write("steps.txt",
                 "create 1 7\nsemaphore_take 0 forever\nscheduler_lock\nsemaphore_give 0\n"
                 "scheduler_unlock\n");
  Words arguments = {"--builds=1", "--policy=policy.toml", "--sequence=steps.txt", "--json"};
  const Invocation waived = Fuzz(arguments);
  EXPECT_EQ(waived.status, 0) << waived.out << waived.err;
  EXPECT_GT(waived.Json()["evidence"]["waivers"]["unlock-misses-reschedule"], 0);
  arguments.emplace_back("--strict");
  EXPECT_EQ(Fuzz(arguments).status, 1);
}

TEST_F(Kernel, ThePolicyDecidesWhatIsWrong) {
  EXPECT_EQ(Fuzz({"--builds", "1", "--no-straight-line", "--policy", "loose"}).status, 0);
  scratch_.Write("p.toml", "semaphore_order = \"arrival\"\n");
  EXPECT_EQ(Fuzz({"--builds", "1", "--policy", "p.toml"}).status, 1);
}

TEST_F(Kernel, ABugIsFoundByTheScheduleAloneAndReplays) {
  const std::string line = "if (wanted != NULL) inheritanceUpdate(wanted->owner);";
  Edit("kernel/wait.c", line, "/* Forgotten. */");
  const auto finding = Fuzz({"--builds", "1", "--json"}).Json()["findings"][0];
  ASSERT_EQ(finding["kind"], "schedule");
  EXPECT_EQ(Ctxfuzz(scratch_, {"replay", finding["path"]}).status, 1);
  Edit("kernel/wait.c", "/* Forgotten. */", line);
  EXPECT_EQ(Ctxfuzz(scratch_, {"replay", finding["path"]}).status, 0);
}

TEST_F(Kernel, AssertionsAreFindingsWithTheirLine) {
  for (const char* assertion :
       {"{ __asm__(\"cpsid i\"); for (;;) {} }", "{ extern void os_assert(void); os_assert(); }"}) {
    Edit("kernel/sync.c", "++semaphore->count;",
         std::string("\n#line 500\nif (++semaphore->count == 2) ") + assertion);
    EXPECT_THAT(Fuzz().out, HasSubstr("assertion failed at sync.c:500"));
    Edit("kernel/sync.c", std::string("if (++semaphore->count == 2) ") + assertion,
         "++semaphore->count;");
  }
}

TEST_F(Kernel, TheLockIsNeverHeldForVeryManyTicks) {
  Edit("kernel/wait.c", "++tickCount;",
       "held = lockCount ? held + 1 : 0; if (held > 30) __builtin_trap(); ++tickCount;");
  // Lock, then 1,000 ticks.
  std::string sequence(3 * 24, '\0');
  sequence[0] = 13, sequence[24 + 14] = 1, sequence[48] = 16, sequence[48 + 9] = 4;
  Edit("kernel/sched.c", "--lockCount;", "--lockCount; extern int held; held = 0;");
  Edit("kernel/wait.c", "uint32_t tickCount;", "uint32_t tickCount; int held;");
  scratch_.Write("corpus/sequences-1/locked", sequence);
  EXPECT_EQ(Fuzz({"--builds", "1", "--no-straight-line", "--corpus", "corpus"}).status, 0);
}

TEST_F(Kernel, APeripheralIsToleratedAndListed) {
  Edit("kernel/wait.c", "++tickCount;", "*(volatile uint32_t*)0x40020018 = ++tickCount;");
  const Invocation run = Fuzz();
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run.out, HasSubstr("0x40020018"));
}

TEST_F(Kernel, MallocAndLiteralsOfInlineAssemblySurviveLto) {
  Edit("bindings/reference.c", "void cf_start(void) {", R"c(
      void* volatile block;
      static void start(void);
      #define PADDING(name) __attribute__((used)) void name(void) { __asm__(".space 5000"); }
      PADDING(before)
      void cf_start(void) {
        block = __builtin_malloc(8);
        __asm__ volatile("ldr r3, =block" ::: "r3");
        start();
      }
      PADDING(after)
      static void start(void) {)c");
  Describe("-mcpu=cortex-m3 -ffunction-sections");
  const Invocation run = Fuzz({"--cc", kGccO2 + " -flto", "--no-straight-line"});
  EXPECT_EQ(run.status, 0) << run.out << run.err;
}

TEST_F(Kernel, OneWithoutMutexesIsFuzzedWithout) {
  Edit("bindings/reference.c", "int cf_mutex_", "int unbound_");
  EXPECT_EQ(Fuzz().status, 0);
}

TEST_F(Kernel, AMissingHandlerIsNamed) {
  Edit("bindings/reference.c", "SysTick_Handler", "my_tick");
  const Invocation run = Fuzz();
  EXPECT_EQ(run.status, 2);
  EXPECT_THAT(run.err, HasSubstr("has no SysTick_Handler"));
}

TEST_F(Kernel, OneThatNeverStartsIsNoFinding) {
  Edit("kernel/task.c", "ctxStart(0);",
       "while (*(volatile uint32_t*)0x40021000 == 0) {}\nctxStart(0);");
  const Invocation run = Fuzz();
  EXPECT_EQ(run.status, 2);
  EXPECT_THAT(run.err, HasSubstr("never started"));
  EXPECT_THAT(run.err, HasSubstr("the peripheral register at 0x40021000"));
  EXPECT_THAT(run.err, HasSubstr("task.c"));
}

TEST_F(Kernel, AnUnsupportedCoreIsNamed) {
  Describe("-mcpu=cortex-m85");
  EXPECT_THAT(Fuzz().err, HasSubstr("cortex-m85"));
}

TEST_F(Kernel, InitWritesAStartAndOverwritesNothing) {
  EXPECT_EQ(Ctxfuzz(scratch_, {"init"}).status, 0);
  EXPECT_EQ(Ctxfuzz(scratch_, {"init"}).status, 2);
  EXPECT_THAT(
      Ctxfuzz(scratch_, {"kernel", "--api", "ctxfuzz_binding.c", "--compile-commands", "build"})
          .err,
      HasSubstr("fill in the functions"));
  EXPECT_EQ(Fuzz({"--builds", "1", "--no-straight-line", "--policy", "ctxfuzz_policy.toml"}).status,
            0);
}

}  // namespace
}  // namespace ctxfuzz
