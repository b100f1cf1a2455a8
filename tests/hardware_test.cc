// The reference kernel with a GIC and with an MPU: clean as it is, and not with a planted fault.
#include <gmock/gmock.h>

#include "tests/program.h"

namespace ctxfuzz {
namespace {

using testing::HasSubstr;

struct CleanRun {
  const char* port;
  const char* target;
  const char* cc;
};

class BuiltInPort : public testing::TestWithParam<CleanRun> {};

TEST_P(BuiltInPort, IsClean) {
  const auto [port, target, cc] = GetParam();
  const Invocation run =
      Ctxfuzz(Scratch(), {"switch", port, "--target", target, "--cc", cc, "--runs", "3000",
                          "--seed", "1", "--jobs", "1", "--json"});
  ASSERT_EQ(run.status, 0) << run.out << run.err;
  EXPECT_GT(run.Json()["stats"]["operations"], 10000);
}

INSTANTIATE_TEST_SUITE_P(
    Hardware, BuiltInPort,
    testing::Values(CleanRun{"--gic", "cortex-a9", "arm-none-eabi-gcc -O3 -mthumb"},
                    CleanRun{"--gic", "cortex-r5", "clang-19 -O2"},
                    CleanRun{"--mpu", "cortex-m3", "arm-none-eabi-gcc -O0"},
                    CleanRun{"--mpu", "cortex-m4f", "clang-19 -Os"},
                    CleanRun{"--mpu", "cortex-m33", "arm-none-eabi-gcc -O2 -flto"}));

TEST(Hardware, AFaultOfTheMpuNamesTheAccessAndReplays) {
  const Scratch scratch;
  const Invocation run = Ctxfuzz(
      scratch, {"switch", "--fault", "mpu-stack-region-not-switched", "--runs", "1000", "--json"});
  ASSERT_EQ(run.status, 1) << run.err;
  EXPECT_THAT(run.Json()["findings"][0]["title"].dump(), HasSubstr("the MPU denies a read"));
  const std::string path = run.Json()["findings"][0]["path"];
  EXPECT_EQ(Ctxfuzz(scratch, {"replay", path}).status, 1);
  const Invocation refused = Ctxfuzz(scratch, {"replay", path, "--application", "app"});
  EXPECT_THAT(refused.out + refused.err, HasSubstr("which unprivileged tasks cannot"));
}

TEST(Hardware, ACoreWithoutItIsRefused) {
  const Scratch scratch;
  EXPECT_THAT(Ctxfuzz(scratch, {"switch", "--gic", "--target", "cortex-m3"}).err,
              HasSubstr("has no GIC"));
  EXPECT_THAT(Ctxfuzz(scratch, {"switch", "--mpu", "--target", "cortex-m0"}).err,
              HasSubstr("no MPU"));
}

// As a user's kernel for a Cortex-A, whose switch lacks CLREX.
TEST(Hardware, KernelTakesACortexAsBuildAndSeesALostUpdateUnlessThatIsWaived) {
  const Scratch scratch;
  std::filesystem::copy(SourcePath("guest"), scratch.path(),
                        std::filesystem::copy_options::recursive);
  const std::string port = "ports/preemptive_gic.S";
  scratch.Write(port, ReplaceAll(Must(ReadFile(scratch.path() / port)), "    clrex", "    nop"));
  nlohmann::json entries;
  for (const char* file : {"kernel/arch.S", "kernel/curtid.c", "kernel/sched.c", "kernel/task.c",
                           "kernel/wait.c", "kernel/sync.c", port.c_str()}) {
    entries.push_back({{"directory", "."},
                       {"file", file},
                       {"command", kGccO2 +
                                       " -mcpu=cortex-a9 -mfpu=vfpv3 -mfloat-abi=hard -Ikernel "
                                       "-DKERNEL_GIC=1 -DKERNEL_PREEMPTIVE=1 -c " +
                                       file}});
  }
  scratch.Write("compile_commands.json", entries.dump());
  scratch.Write("waive.toml", "waivers = \"switch-without-clrex\"\n");
  const auto fuzz = [&](Words more) {
    more.insert(more.begin(),
                {"kernel", "--api", "bindings/reference_gic.c", "--compile-commands", ".",
                 "--builds", "1", "--runs", "8000", "--seed", "1", "--jobs", "1", "--json"});
    return Ctxfuzz(scratch, more);
  };
  const Invocation found = fuzz({});
  ASSERT_EQ(found.status, 1) << found.out << found.err;
  EXPECT_THAT(found.Json()["findings"][0]["title"].dump(), HasSubstr("an atomic update was lost"));
  const Invocation waived = fuzz({"--policy", "waive.toml"});
  EXPECT_EQ(waived.status, 0) << waived.out << waived.err;
  EXPECT_GT(waived.Json()["evidence"]["waivers"]["switch-without-clrex"], 0);
}

}  // namespace
}  // namespace ctxfuzz
