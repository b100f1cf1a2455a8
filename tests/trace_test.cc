// `ctxfuzz monitor` on the traces of Linux's tools, and on traces that put a model to no test.
#include <gmock/gmock.h>

#include "tests/program.h"

namespace ctxfuzz {
namespace {

using testing::HasSubstr;

// A task is woken only while it is not running.
constexpr char kWoken[] = R"(digraph { __init_out -> out; out -> out [label=wakeup]
    out -> in [label=switch_in]; in -> out [label=switch_out] })";

std::string Sample(const std::string& name) {
  return Must(ReadFile(SourcePath("tests/data/traces/" + name)));
}

Invocation Monitored(const std::string& model, const std::string& trace, Words more = {}) {
  const Scratch scratch;
  more.insert(more.begin(),
              {"monitor", "--json", scratch.Write("model", model), scratch.Write("trace", trace)});
  return Ctxfuzz(scratch, more);
}

// Each of `events` is "CPU NAME: FIELDS", a microsecond after the one before. Others stay as they
// are.
std::string Ftrace(const Words& events) {
  std::string text = "# tracer: nop\n";
  int time = 0;
  for (const std::string& event : events) {
    text += event[1] != ' ' ? event + "\n"
                            : fmt::format("  a b-9 [00{}] d..1. 1.{:06}: {}\n", event[0], ++time,
                                          event.substr(2));
  }
  return text;
}

TEST(LinuxTrace, EachToolsTextIsReadAsItIs) {
  const std::pair<const char*, int> cases[] = {
      {"ftrace.txt", 7}, {"perf.txt", 3}, {"trace-cmd.txt", 2}};
  for (const auto& [name, line] : cases) {
    for (const std::string& text :
         {Sample(name), "\xef\xbb\xbf" + ReplaceAll(Sample(name), "\n", "\r\n")}) {
      const auto finding =
          Monitored(Sample("wake.dot"), text, {"--per", "cpu"}).Json()["findings"][0];
      EXPECT_EQ(finding["line"], line) << name;
      EXPECT_EQ(finding["event"], "sched_waking");
      EXPECT_EQ(finding["task"], "1");
    }
  }
}

TEST(LinuxTrace, EachCpuHasItsInstance) {
  const std::string trace = Ftrace({"0 preempt_disable: a=1", "1 preempt_disable: a=1",
                                    "0 preempt_enable: a=1", "1 sched_waking: pid=3"});
  EXPECT_EQ(Monitored(Sample("wake.dot"), trace, {"--per", "cpu"}).status, 0);
  EXPECT_THAT(Monitored(Sample("wake.dot"), trace).out, HasSubstr("See --per cpu"));
}

TEST(LinuxTrace, ASwitchIsAnEventOfTwoTasksAndEachCpuHasItsIdleTask) {
  Words events = {"0 sched_switch: prev_pid=0 prev_state=R ==> next_pid=5",
                  "1 sched_switch: swapper/1:0 [120] R ==> x y:6 [120]",
                  "0 sched_switch: prev_pid=5 prev_state=S ==> next_pid=0",
                  "1 sched_wakeup: comm=x pid=5 prio=1"};
  const Words options = {"--per-task", "--start", "any"};
  EXPECT_EQ(Monitored(kWoken, Ftrace(events), options).status, 0);
  EXPECT_THAT(Monitored(kWoken, Ftrace(events), {"--per-task"}).out, HasSubstr("--start any"));
  events.emplace_back("0 sched_wakeup: x y:6 [120] CPU:001");
  EXPECT_EQ(Monitored(kWoken, Ftrace(events), options).Json()["findings"][0]["task"], "6");
}

TEST(LinuxTrace, ATaskThatWaitsTooLongToRunIsFoundButAnIdleTaskIsNot) {
  const std::string model =
      "After(sched_wakeup | sched_switch_preempt) Eventually(sched_switch_in) Within(1us) PerTask";
  Words events = {"0 sched_wakeup: comm=a pid=5",
                  "0 sched_switch: prev_pid=0 prev_state=R ==> next_pid=5",
                  "0 other: x",
                  "0 other: x",
                  "0 sched_switch: prev_pid=5 prev_state=S ==> next_pid=6",
                  "0 other: x",
                  "0 other: x"};
  EXPECT_EQ(Monitored(model, Ftrace(events)).status, 0);
  events[4] = "0 sched_switch: prev_pid=5 prev_state=R+ ==> next_pid=6";
  EXPECT_EQ(Monitored(model, Ftrace(events)).Json()["findings"][0]["task"], "5");
}

TEST(LinuxTrace, TimeIsInNanosecondsAndEventsCanBeMapped) {
  const std::string trace =
      Ftrace({"0 req: id=1", "0 other: x", "0 tracing_mark_write: done id=1"});
  const Words mapping = {"--per-task", "--event", "ask=io:req@id", "--event", "answer=done@id"};
  EXPECT_EQ(Monitored("After(ask) Eventually(answer) Within(2us)", trace, mapping).status, 0);
  EXPECT_EQ(Monitored("After(ask) Eventually(answer) Within(1999ns)", trace, mapping).status, 1);
  EXPECT_EQ(
      Monitored("After(ask) Never(answer) UntilAfter(x)", "req id=1\ndone id=1", mapping).status,
      1);
  EXPECT_EQ(
      Monitored("After(ask) Never(answer) UntilAfter(x)", "req id=1\ndone id=2", mapping).status,
      0);
}

TEST(LinuxTrace, AHoleIsNeitherCleanNorAFinding) {
  const auto status = [](const Words& events) {
    return Monitored(Sample("wake.dot"), Ftrace(events), {"--per", "cpu"}).status;
  };
  const std::string lost = "CPU:0 [LOST 3 EVENTS]";
  const std::string off = "0 preempt_disable: a=1";
  EXPECT_EQ(status({off, off}), 1);
  EXPECT_EQ(status({off, lost, off}), 3);
  EXPECT_EQ(status({off, lost, off, off}), 1);
  EXPECT_EQ(status({off, "CPU:1 [LOST 3 EVENTS]", off}), 1);
  const Invocation garbled = Monitored(Sample("wake.dot"), Ftrace({off, "ched_waking: pid=3"}));
  EXPECT_EQ(garbled.status, 3);
  EXPECT_THAT(garbled.Json()["reason"].dump(), HasSubstr("line 3"));
}

TEST(Vacuity, AMistypedEventIsNamedWithTheNearest) {
  const Invocation run = Monitored(Sample("mistyped.props"), Sample("takes-twice.txt"));
  EXPECT_EQ(run.status, 3);
  EXPECT_THAT(run.out, HasSubstr("'tkae' never occurred, and the nearest that did is 'take'"));
}

TEST(Vacuity, OnlyARuleThatWasPutToNoTestIsInconclusive) {
  const std::pair<const char*, int> cases[] = {
      {"After(take) Never(take) UntilAfter(give)", 1},
      {"After(take) Never(panic) UntilAfter(give)", 0},
      {"After(take) Never(wake | taken) UntilAfter(give)", 0},
      {"Never(panic) UntilAfter(halt)\nNever(give) UntilAfter(take)", 0},
      {"IfRepeatedly(take) Repeatedly(give) Within(9)", 0},
      {"After(take) Eventually(give) Within(99)", 0},
      {"event tkae = tkae\nAfter(take) Never(tkae) UntilAfter(give)", 0},
      {"After(take) Never(tkae) UntilAfter(give)", 3},
      {"After(acquire) Never(take) UntilAfter(give)", 3},
      {"Never(give) UntilAfter(take)\nAfter(acquire) Never(take) UntilAfter(give)", 3},
      {"After(take) Eventually(release) Within(99)", 3},
      {"After(take) Eventually(give) Within(1 poll)", 3},
      {"Repeatedly(poll) Within(99)", 3},
      {"IfRepeatedly(poll) Repeatedly(give) Within(1)", 3},
      {"digraph { __init_a -> a; a -> a [label=\"take\\ngive\"]; a -> b [label=arm] "
       "b -> a [label=give] }",
       3}};
  for (const auto& [model, status] : cases) {
    const Invocation run = Monitored(model, Sample("takes-twice.txt"));
    EXPECT_EQ(run.status, status) << model << run.out << run.err;
  }
}

TEST(Vacuity, AProgramNeedsEachBuildAndATestOfEachProperty) {
  const Scratch scratch;
  Words command = {"monitor", SourcePath("corpus/monitors/sensor/sensor.props"),
                   SourcePath("corpus/monitors/sensor/sensor.c"), "--cc",
                   kGccO2 + " -include none.h"};
  EXPECT_EQ(Ctxfuzz(scratch, command).status, 2);
  Append(command, {"--cc", kGccO2});
  EXPECT_EQ(Ctxfuzz(scratch, command).status, 3);
  command.erase(command.begin() + 3, command.begin() + 5);
  command[1] = scratch.Write("m.props", "After(lock) Never(wake) UntilAfter(unlock)");
  const Invocation run = Ctxfuzz(scratch, command);
  EXPECT_EQ(run.status, 3);
  EXPECT_THAT(run.out, HasSubstr("'lock' never occurred"));
  scratch.Write("m.props", "Never(lock) UntilAfter(unlock)");
  EXPECT_EQ(Ctxfuzz(scratch, command).status, 0);
}

}  // namespace
}  // namespace ctxfuzz
