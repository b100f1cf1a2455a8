#include <gmock/gmock.h>

#include "tests/program.h"

namespace ctxfuzz {
namespace {

using testing::HasSubstr;

Invocation Bench(const Scratch& scratch, Words more, const Words& environment = {}) {
  more.insert(more.begin(), "bench");
  if (!HasWord(more, "--cc")) Append(more, {"--cc", kGccO2});
  return Ctxfuzz(scratch, more, environment);
}

nlohmann::json Find(const nlohmann::json& json, const std::string& scenario) {
  for (const auto& benchmark : json["benchmarks"]) {
    if (benchmark["scenario"] == scenario) return benchmark;
  }
  return {};
}

TEST(Bench, EveryScenarioIsMeasuredOnEveryKindOfCoreAndTwoRunsAgree) {
  const Scratch scratch;
  const Words arguments = {"--target", "cortex-m0,cortex-m4f,cortex-a9,arm926", "--json"};
  const Invocation run = Bench(scratch, arguments);
  ASSERT_EQ(run.status, 0) << run.out << run.err;
  const auto json = run.Json();
  ASSERT_EQ(json["benchmarks"].size(), 32);
  for (const auto& benchmark : json["benchmarks"]) {
    ASSERT_FALSE(benchmark.contains("error_message")) << benchmark;
    double sum = 0;
    for (const auto& count : benchmark["functions"]) sum += count.get<double>();
    EXPECT_NEAR(sum, benchmark["instructions"], 1e-6);
    EXPECT_EQ(benchmark["real_time"], benchmark["instructions"]);
    EXPECT_EQ(benchmark.contains("estimated_cycles"),
              Contains(benchmark["target"].get<std::string>(), "-m"));
    EXPECT_GT(benchmark["compile_seconds"], 0);
  }
  EXPECT_EQ(Find(json, "cooperative-switch")["masked_instructions"], 0);
  EXPECT_GT(Find(json, "tick-31")["masked_instructions"],
            3 * Find(json, "tick-8")["masked_instructions"].get<int>());
  EXPECT_EQ(Bench(scratch, arguments).Json()["benchmarks"], json["benchmarks"]);
  EXPECT_EQ(SplitLines(Must(ReadFile(scratch.path() / "out/bench.csv"))).size(), 33);
  EXPECT_THAT(Must(ReadFile(scratch.path() / "out/bench.html")), HasSubstr("<svg"));
}

TEST(Bench, ABuildThatIsWrongHasAFindingAndNoScore) {
  const Scratch scratch;
  const std::string port = Must(ReadFile(SourcePath("guest/ports/cooperative_vfp.S")));
  const std::string restore = "vldm r1!, {d8-d15}";
  ASSERT_THAT(port, HasSubstr(restore));
  // No scenario uses the FPU, so only the sequences before them can see this.
  scratch.Write(
      "port.S",
      ReplaceAll(ReplaceAll(port, restore, restore + "\n#ifdef WRONG\nvmov d9, r0, r0\n#endif\n"),
                 "../harness", SourcePath("guest/harness").string()));
  const Words arguments = {
      "--port", "port.S", "--target", "cortex-m4f", "--cc", kGccO2 + " -DWRONG", "--cc", kGccO2};
  const Invocation text = Bench(scratch, arguments);
  EXPECT_EQ(text.status, 1) << text.err;
  EXPECT_THAT(text.out, HasSubstr("-DWRONG  fails: register d9 was not restored"));
  EXPECT_THAT(text.out, HasSubstr("tick-8 was not measured: the port is cooperative"));
  const auto json = nlohmann::json::parse(Must(ReadFile(scratch.path() / "out/bench.json")));
  EXPECT_EQ(json["benchmarks"][0]["error_occurred"], true);
  EXPECT_FALSE(json["benchmarks"][0].contains("real_time"));
  EXPECT_GT(json["benchmarks"][8]["real_time"], 0);
  const Path finding = std::filesystem::directory_iterator(scratch.path() / "out/findings")->path();
  EXPECT_EQ(Ctxfuzz(scratch, {"replay", finding}).status, 1);
}

TEST(Bench, FailsOverABaselineOnlyWhenItGetsWorse) {
  const Scratch scratch;
  ASSERT_EQ(Bench(scratch, {}).status, 0);
  const std::string before = Must(ReadFile(scratch.path() / "out/bench.json"));
  scratch.Write("old one.json", "\xef\xbb\xbf" + ReplaceAll(before, "\n", "\r\n"));
  EXPECT_EQ(Bench(scratch, {"--baseline", "old one.json", "--fail-over", "0%"}).status, 0);
  const Invocation worse = Bench(scratch, {"--cc", "arm-none-eabi-gcc -O0", "--baseline",
                                           "out/bench.json", "--fail-over", "2%", "--json"});
  EXPECT_EQ(worse.status, 1);
  EXPECT_EQ(worse.Json()["findings"][0]["kind"], "regression");
  EXPECT_EQ(Must(ReadFile(scratch.path() / "out/bench.json")), before);
}

TEST(Bench, RefusesWhatMakesNoSense) {
  const Scratch scratch;
  scratch.Write("other.json", R"({"context": {}, "benchmarks": []})");
  const std::pair<Words, const char*> cases[] = {
      {{"--fail-over", "2%"}, "needs --baseline"},
      {{"--baseline", "other.json"}, "is not the bench.json"},
      {{"--baseline", "none.json"}, "none.json"},
      {{"--time", "1m"}, "--worst"},
      {{"--scenario", "tick"}, "tick-31"},
      {{"--cc", kGccO2 + " -fno-such-flag"}, "nothing builds"}};
  for (const auto& [arguments, message] : cases) {
    const Invocation run = Bench(scratch, arguments);
    EXPECT_EQ(run.status, 2);
    EXPECT_THAT(run.err, HasSubstr(message));
  }
}

TEST(Bench, TheWorstCaseIsAtLeastTheScenariosAndReplaysExactly) {
  const Scratch scratch;
  const auto json = Bench(scratch, {"--worst", "--runs", "1500", "--seed", "1", "--json"}).Json();
  ASSERT_EQ(json["worst"].size(), 2);
  EXPECT_GE(json["worst"][0]["instructions"], Find(json, "tick-31")["masked_instructions"]);
  EXPECT_GT(json["worst"][1]["instructions"], Find(json, "interrupt-to-task")["instructions"]);
  for (const auto& record : json["worst"]) {
    const Invocation replay = Ctxfuzz(scratch, {"replay", record["path"], "--json"});
    EXPECT_EQ(replay.status, 0) << replay.err;
    EXPECT_EQ(replay.Json()["stats"]["worst_instructions"], record["instructions"]);
  }
  const Invocation sample = Ctxfuzz(scratch, {"replay", SourcePath("tests/data/bench-1/wake-up")});
  EXPECT_EQ(sample.status, 0) << sample.err;
  EXPECT_THAT(sample.out, HasSubstr("interrupt: give semaphore"));
}

TEST(Bench, TakesAUsersKernelAndLeavesOutWhatItLacks) {
  const Scratch scratch;
  const std::string binding = Must(ReadFile(SourcePath("guest/bindings/reference.c")));
  scratch.Write("binding.c", ReplaceAll(binding, "cf_mutex_", "unbound_mutex_"));
  Words arguments = {"--api",
                     "binding.c",
                     "-DKERNEL_PREEMPTIVE=1",
                     "-I",
                     SourcePath("guest/kernel"),
                     "--target",
                     "cortex-m3",
                     "--json"};
  for (const char* file : {"kernel/arch.S", "kernel/curtid.c", "kernel/sched.c", "kernel/sync.c",
                           "kernel/task.c", "kernel/wait.c", "ports/preemptive_v7m.S"}) {
    Append(arguments, {"--source", SourcePath("guest") / file});
  }
  const Invocation run = Bench(scratch, arguments);
  ASSERT_EQ(run.status, 0) << run.out << run.err;
  EXPECT_EQ(Find(run.Json(), "mutex-hand-off")["error_message"], "there is no cf_mutex_lock");
  const auto built_in = Bench(scratch, {"--json"}).Json();
  for (const char* scenario : {"semaphore-ping-pong", "tick-31"}) {
    EXPECT_EQ(Find(run.Json(), scenario)["functions"]["PendSV_Handler"],
              Find(built_in, scenario)["functions"]["PendSV_Handler"]);
  }
}

}  // namespace
}  // namespace ctxfuzz
