// The SMP kernel: clean as it is, and not with a planted fault, be it built in or a user's.
#include <gmock/gmock.h>

#include "tests/program.h"

namespace ctxfuzz {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

Invocation FuzzCores(const Scratch& scratch, Words arguments) {
  if (!HasWord(arguments, "--runs")) Append(arguments, {"--runs", "20000"});
  Append(arguments, {"--seed", "1", "--jobs", "1"});
  return Ctxfuzz(scratch, arguments);
}

class SmpKernelOn : public testing::TestWithParam<const char*> {};

TEST_P(SmpKernelOn, IsClean) {
  const Invocation run =
      FuzzCores(Scratch(), Must(SplitWords(fmt::format("switch --json {}", GetParam()))));
  ASSERT_EQ(run.status, 0) << run.out << run.err;
  for (const char* count : {"operations", "swaps", "migrations"})
    EXPECT_GT(run.Json()["stats"][count], 1000) << count;
  EXPECT_THAT(run.Json()["evidence"]["gaps"].dump(), HasSubstr("sequentially consistent"));
}

INSTANTIATE_TEST_SUITE_P(
    Cores, SmpKernelOn,
    testing::Values(
        "--cores 2 --target cortex-m0 --cc 'arm-none-eabi-gcc -Os'",
        "--cores 4 --target cortex-m0 --cc 'clang-19 -O2'",
        "--cores 2 --target cortex-m33 --cc 'arm-none-eabi-gcc -O0'",
        "--cores 3 --one-priority --target cortex-m4f --cc 'arm-none-eabi-gcc -O3 -flto'",
        "--cores 4 --target cortex-a9 --cc 'arm-none-eabi-gcc -O2 -mthumb'",
        "--cores 2 --target cortex-r5 --cc 'clang-19 -O1'"));

TEST(Cores, ADeadlockTakesOneSwapShowsWhoHoldsWhatAndReplays) {
  const Scratch scratch;
  const Invocation run =
      FuzzCores(scratch, {"switch", "--fault", "smp-locks-in-two-orders", "--json"});
  ASSERT_EQ(run.status, 1) << run.err;
  const nlohmann::json finding = run.Json()["findings"][0];
  const Path folder = scratch.path() / finding["path"].get<std::string>();
  const Words lines = SplitLines(Must(ReadFile(folder / "sequence.txt")));
  EXPECT_LE(lines.size(), 8U);
  EXPECT_EQ(std::ranges::count_if(lines, [](auto& line) { return line.starts_with("  swap"); }), 1);
  const Invocation replay = Ctxfuzz(scratch, {"replay", folder});
  EXPECT_EQ(replay.status, 1);
  EXPECT_THAT(replay.out, ContainsRegex("steps +core 0 +core 1\n(.*\n)* .*SWAP.*swap, before"));
  for (const char* part : {"holds spin lock 0", "holds spin lock 1", "waits for spin lock 0",
                           "waits for spin lock 1", "in taskCreate"})
    EXPECT_THAT(replay.out, HasSubstr(part));
  // The swap is found again where the code is another.
  EXPECT_EQ(Ctxfuzz(scratch, {"replay", folder, "--cc", "clang-19 -O0"}).status, 1);
  const Invocation muted = FuzzCores(scratch, {"switch", "--fault", "smp-locks-in-two-orders",
                                               "--mute", finding["signature"], "--runs", "1500"});
  EXPECT_THAT(muted.out, HasSubstr("ended early at the muted"));
}

TEST(Cores, ASequenceIsSweptForSwapsAndNeedsItsCores) {
  const Scratch scratch;
  scratch.Write("race.txt",
                "create 1 3\nsemaphore_give 0\nsemaphore_take 0 0\n"
                "semaphore_take 0 0 core=1 overlaps\n");
  const Words sweep = {"switch", "--sequence", "race.txt", "--time", "300s", "--cc", kGccO2};
  const auto with = [&](const Words& more) {
    Words arguments = sweep;
    Append(arguments, more);
    return Ctxfuzz(scratch, arguments);
  };
  EXPECT_EQ(with({"--cores", "2"}).status, 0);
  EXPECT_THAT(with({"--fault", "smp-count-read-before-lock"}).out,
              HasSubstr("a call succeeded that should have failed"));
  EXPECT_THAT(with({}).err, HasSubstr("is for 2 cores, and this kernel has 1"));
}

TEST(Cores, WhatCannotRunOnSeveralIsRefused) {
  const std::pair<const char*, const char*> cases[] = {
      {"--cores 5", "--cores takes 1 to 4"},
      {"--cores 0", "--cores takes 1 to 4"},
      {"--one-priority", "needs --cores"},
      {"--cores 2 --mpu", "cannot go with --mpu"},
      {"--cores 2 --target arm926", "a GIC, which arm926 lacks"},
      {"--cores 2 --builds 1 --sensitivity", "need a kernel for one core"},
      {"--cores 2 --fault give-skips-the-kernel", "a kernel for one core"}};
  for (const auto& [options, message] : cases) {
    const Invocation run = Ctxfuzz(Scratch(), Must(SplitWords(fmt::format("switch {}", options))));
    EXPECT_EQ(run.status, 2) << options;
    EXPECT_THAT(run.err, HasSubstr(message));
  }
}

// As a user's kernel, whose idle loop counts and takes a lock in each lap.
TEST(Cores, KernelTakesTheCoresFromTheBindingAndAnIdleLoopMayBeBusy) {
  const Scratch scratch;
  std::filesystem::copy(SourcePath("guest"), scratch.path(),
                        std::filesystem::copy_options::recursive);
  const std::string port = Must(ReadFile(scratch.path() / "smp/port_m.S"));
  const std::string locks =
      "1: cpsid i\n ldr r0, =schedulerLock\n bl spinLock\n b 3f\n"
      "2: ldr r0, =schedulerLock\n bl spinUnlock\n cpsie i\n nop\n cpsid i\n"
      " ldr r0, =schedulerLock\n bl spinLock\n3: b 2b\n";
  Words arguments = {"kernel",
                     "--api",
                     "bindings/smp.c",
                     "-Ismp",
                     "-Iharness",
                     "-DSMP_CORES=2",
                     "-DSMP_ONE_PRIORITY=0",
                     "--target",
                     "cortex-m3",
                     "--cc",
                     kGccO2,
                     "--policy",
                     "reference",
                     "--runs",
                     "2500"};
  for (const char* file :
       {"chip.c", "locks.S", "port_m.S", "sched.c", "sync.c", "task.c", "wait.c"})
    Append(arguments, {"--source", fmt::format("smp/{}", file)});
  for (const std::string& loop : {std::string("1: adds r4, #1\n"), locks}) {
    scratch.Write("smp/port_m.S", ReplaceAll(port, "1:  wfi\n", loop));
    const Invocation run = FuzzCores(scratch, arguments);
    EXPECT_EQ(run.status, 0) << run.out << run.err;
  }
  Append(arguments, {"--cores", "3"});
  EXPECT_THAT(FuzzCores(scratch, arguments).err, HasSubstr("the kernel is built for 2"));
}

TEST(Cores, ACampaignRunsThemAndItsReportHasALaneForEach) {
  const Scratch scratch;
  scratch.Write("ctxfuzz.toml", "compilers = [\"" + kGccO2 +
                                    "\"]\ntargets = [\"cortex-m0\"]\n"
                                    "[[switch]]\ncores = 3\nfault = \"smp-locks-in-two-orders\"\n");
  const Invocation night = Ctxfuzz(scratch, {"run", "--time", "8s", "--jobs", "1", "--json"});
  ASSERT_EQ(night.status, 1) << night.out << night.err;
  EXPECT_THAT(night.Json()["findings"][0]["title"].dump(), HasSubstr("deadlock"));
  const std::string page = Must(ReadFile(scratch.path() / "out/report.html"));
  EXPECT_TRUE(Contains(page, ">core 1<") || Contains(page, ">core 2<"));
  EXPECT_THAT(page, HasSubstr("data-kind=\"swap\""));
}

}  // namespace
}  // namespace ctxfuzz
