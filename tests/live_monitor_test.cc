// Monitors that watch the emulator.
#include <gmock/gmock.h>

#include "tests/program.h"

namespace ctxfuzz {
namespace {

using testing::HasSubstr;

Invocation MonitoredSwitch(const Scratch& scratch, Words more) {
  more.insert(more.begin(), {"switch", "--cc", kGccO2, "--runs", "1500", "--seed", "1", "--json"});
  return Ctxfuzz(scratch, more);
}

TEST(LiveMonitor, TheBuiltInModelsAreSilentOnTheCorrectKernel) {
  const Invocation run =
      MonitoredSwitch({}, {"--monitor", "all", "--target", "cortex-m3,cortex-a9"});
  EXPECT_EQ(run.status, 0) << run.out << run.err;
}

TEST(LiveMonitor, AFindingHasItsPathAndReplaysWithItsModel) {
  const Scratch scratch;
  const Invocation run =
      MonitoredSwitch(scratch, {"--fault", "unlock-forgets-resched", "--runs", "50000"});
  ASSERT_EQ(run.status, 1) << run.err;
  const auto finding = run.Json()["findings"][0];
  EXPECT_EQ(finding["model"], "need-resched");
  EXPECT_EQ(finding["state"], "needed");
  const std::string path = finding["path"];
  EXPECT_THAT(Must(ReadFile(scratch.path() / path / "monitor.json")),
              HasSubstr("\"on_path\": true"));
  EXPECT_EQ(Ctxfuzz(scratch, {"replay", path, "--json"}).Json()["findings"][0]["signature"],
            finding["signature"]);
}

TEST(LiveMonitor, EventsOfTasksAndFunctionsComeInOrder) {
  const Scratch scratch;
  const std::string tasks = scratch.Write("tasks.dot", R"(digraph { scope=task
      __init_out -> out; out -> in [label=switch_in]; in -> out [label=switch_out]
      in -> in [label=call] })");
  const std::string calls = scratch.Write(
      "calls.props",
      "After(enter:taskYield) Never(return | enter:taskYield) UntilAfter(exit:taskYield | create) "
      "PerTask\nNever(exit:taskYield) UntilAfter(enter:taskYield) PerTask\n");
  const Invocation run = MonitoredSwitch(scratch, {"--monitor", tasks, "--monitor", calls});
  EXPECT_EQ(run.status, 0) << run.out << run.err;
  scratch.Write("calls.props", "After(enter:taskYield) Never(exit:taskYield) UntilAfter(idle)");
  EXPECT_EQ(MonitoredSwitch(scratch, {"--monitor", calls}).status, 1);
}

TEST(LiveMonitor, AnEventThatNeverComesIsAnError) {
  const Scratch scratch;
  const std::string model = scratch.Write("m.props", "Never(waking) UntilAfter(create)");
  EXPECT_THAT(MonitoredSwitch(scratch, {"--monitor", model}).err,
              HasSubstr("--event waking=EVENT"));
  EXPECT_THAT(MonitoredSwitch(scratch, {"--monitor", model, "--event", "waking=enter:nowhere"}).err,
              HasSubstr("'nowhere', which the image does not have"));
}

TEST(LiveMonitor, TheSensorThatDoesNotWaitIsBlamed) {
  Words command = {"monitor",
                   SourcePath("corpus/monitors/sensor/sensor.props"),
                   SourcePath("corpus/monitors/sensor/sensor.c"),
                   "--json",
                   "--cc",
                   kGccO2};
  EXPECT_EQ(Ctxfuzz({}, command).status, 0);
  command.back() += " -DIMPATIENT";
  EXPECT_EQ(Ctxfuzz({}, command).Json()["findings"][0]["component"], "sensor");
}

}  // namespace
}  // namespace ctxfuzz
