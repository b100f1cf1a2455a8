// A kernel that sleeps through ticks, and tells ctxfuzz for how long.
#include <gmock/gmock.h>

#include "tests/program.h"

namespace ctxfuzz {
namespace {

// It asks to sleep `TOO_LONG` ticks past its next deadline, and then forgets `LOST` of those slept.
constexpr char kTicklessIdle[] = R"c(
    static void idle(void) {
      for (;; ) {
        uint32_t next = CF_FOREVER - 1;
        lock();
        for (struct task *t = tasks; t < tasks + CF_KERNEL_TASKS; t++)
          if (t->on && t->left < next) next = t->left;
        const uint32_t slept = cf_sleep(next + TOO_LONG);
        for (struct task *t = tasks; slept && t < tasks + CF_KERNEL_TASKS; t++)
          if (t->on && t->left != CF_FOREVER && !(t->left -= slept - LOST)) t->on = 0, t->ready = 1;
        unlock();
        __asm__("wfi");
      }
    })c";

Invocation FuzzTickless(const char* too_long, const char* lost) {
  const Scratch scratch;
  std::string source = Must(ReadFile(SourcePath("tests/data/toy/toy.c")));
  source =
      ReplaceAll(source, R"(static void idle(void) { for (;;) __asm__("wfi"); })", kTicklessIdle);
  scratch.Write("toy.c", ReplaceAll(source, ".most_urgent = 7", ".most_urgent = 7, .sleeps = 1"));
  scratch.Write("empty.c", "");
  return Ctxfuzz(scratch, {"kernel", "--api=toy.c", "--source=empty.c", "--target=cortex-m3",
                           "--cc", kGccO2, too_long, lost, "--runs=1000", "--seed=1", "--jobs=1",
                           "--no-straight-line", "--json"});
}

TEST(Tickless, ACorrectSleepIsClean) {
  const Invocation run = FuzzTickless("-DTOO_LONG=0", "-DLOST=0");
  EXPECT_EQ(run.status, 0) << run.out << run.err;
  EXPECT_GT(run.Json()["evidence"]["operations"]["tickless_sleep"], 100);
}

TEST(Tickless, ASleepPastADeadlineAndALostTickAreFindings) {
  const Invocation too_long = FuzzTickless("-DTOO_LONG=1", "-DLOST=0");
  ASSERT_EQ(too_long.status, 1) << too_long.err;
  EXPECT_THAT(too_long.Json()["findings"][0]["title"], testing::HasSubstr("sleep"));
  EXPECT_EQ(FuzzTickless("-DTOO_LONG=0", "-DLOST=1").status, 1);
}

}  // namespace
}  // namespace ctxfuzz
