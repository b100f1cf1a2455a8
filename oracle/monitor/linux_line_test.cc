#include "oracle/monitor/linux_line.h"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "base/text.h"

namespace ctxfuzz::monitor {
namespace {

std::string ColumnsOf(const std::string& text) {
  const LinuxLine line = ParseLinuxLine(text);
  return fmt::format("{} {} {} {}", line.pid, line.cpu, line.time, line.name);
}

TEST(LinuxLine, EachToolsColumnsAreRead) {
  for (const char* text : {
           "  Motor Loop-412     [001] d..2.    58.100207: sched_waking: comm=a pid=7",
           "  Motor Loop-412     [001]    58.100207: sched_waking:     comm=a pid=7\r",
           " kworker/1:0-H-412   (    400) [001] dNh2    58.100207: sched_waking: pid=7",
           "       <...>-412     (-------) [001] .....  58.100207: sched_waking: pid=7",
           "one:  a: [3] b-412   [001] 58.100207000: (+12)   sched_waking: a:7 [120] CPU:000",
           "  Motor Lo-412       1d..2. 58.100207: sched_waking: pid=7",
           "  Motor Lo-412       1d..2. 58100207us+: sched_waking: pid=7",
           "  Motor Lo-412       1d..2 58100207us : sched_waking: pid=7",
           "  Motor Loop   412 [001]    58.100207:    sched:sched_waking: comm=a pid=7",
           "  Motor 2   400/412 [001]  58.100207:  1 sched:sched_waking: comm=a pid=7",
       }) {
    EXPECT_EQ(ColumnsOf(text), "412 1 58100207000 sched_waking") << text;
    EXPECT_EQ(ParseLinuxLine(text).Field("pid"), "7") << text;
  }
  EXPECT_EQ(ColumnsOf("ls 412 1.5: sched:sched_waking: pid=7"), "412  1500000000 sched_waking");
  EXPECT_EQ(ColumnsOf("ls-4 [000] ....  977: schedule <-do_exit"), "4 0 977 schedule");
  EXPECT_EQ(ColumnsOf("ls-4 [000] 0.1: sys_read(fd: 3)"), "4 0 100000000 sys_enter_read");
  EXPECT_EQ(ColumnsOf("ls-4 [000] 0.1: sys_read -> 0x1"), "4 0 100000000 sys_exit_read");
}

TEST(LinuxLine, TheShortFormOfASwitchHasItsFields) {
  const LinuxLine line =
      ParseLinuxLine("a-1 [000] 1.0: sched_switch: kworker/0:1:77 [120] S ==> Motor Loop:412 [9]");
  EXPECT_EQ(line.Field("prev_pid"), "77");
  EXPECT_EQ(line.Field("prev_state"), "S");
  EXPECT_EQ(line.Field("next_pid"), "412");
  EXPECT_EQ(line.Field("next_prio"), "9");
}

TEST(LinuxLine, OtherLinesAreToldApart) {
  using enum LinuxLine::Kind;
  const std::pair<const char*, LinuxLine::Kind> cases[] = {
      {"CPU:2 [LOST 35 EVENTS]", kLoss},
      {"CPU:2 [LOST EVENTS]", kLoss},
      {"CPU:2 [35 EVENTS DROPPED]", kLoss},
      {"##### CPU 2 buffer started ####", kLoss},
      {"ls 4 [002] 1.5: PERF_RECORD_LOST lost 3", kLoss},
      {"Processed 90 events and lost 2 chunks!", kLoss},
      {"# entries-in-buffer/entries-written: 14/25   #P:4", kOverwritten},
      {"# entries-in-buffer/entries-written: 25/25   #P:4", kIgnored},
      {"cpus=4", kHeader},
      {"CPU 3 is empty", kHeader},
      {" => schedule", kIgnored},
      {"\tffffffff81a2 schedule+0x1 ([kernel.kallsyms])", kIgnored},
      {"ls-4 [000] 1.5: <stack trace>", kEvent},
      {"take task=1 time=3", kUnreadable},
      {"ls-4 [000] 99999999999999.1: x:", kUnreadable},
      {" 1)   0.541 us    |  schedule();", kUnreadable}};
  for (const auto& [text, kind] : cases) EXPECT_EQ(ParseLinuxLine(text).kind, kind) << text;
}

TEST(LinuxLine, ATasksNameMakesNoDifference) {
  EXPECT_TRUE(rc::check([] {
    auto name = *rc::gen::container<std::string>(rc::gen::elementOf(std::string("a1 -:/[]()#")));
    name.resize(std::min<size_t>(name.size(), 15));
    // Such a name holds a line's columns in full.
    RC_PRE(!Contains(name, "1: ") && !Contains(name, "1 : ") && !Contains(name, "#: "));
    for (const char* rest : {"-412 [001] d..1. 2.5: x: a=1", " 412 [001] 2.5: s:x: a=1"}) {
      RC_ASSERT(ColumnsOf(" " + name + rest) == "412 1 2500000000 x");
    }
  }));
}

TEST(LinuxLine, AFieldOfAnyLineLiesWithinIt) {
  EXPECT_TRUE(rc::check([] {
    const Words parts = {"a-1 [0] 1.5: ",
                         "sched_switch: ",
                         "sys_",
                         " ==> ",
                         " [",
                         "]",
                         ":",
                         "7",
                         "prev_pid=",
                         "(",
                         " ",
                         "us",
                         "#"};
    const std::string text = Join(*rc::gen::container<Words>(rc::gen::elementOf(parts)), "");
    for (const char* key : {"pid", "prev_pid", "prev_state", "next_prio", "target_cpu"}) {
      RC_ASSERT(Contains(text, ParseLinuxLine(text).Field(key)));
    }
  }));
}

}  // namespace
}  // namespace ctxfuzz::monitor
