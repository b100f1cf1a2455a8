#include "oracle/monitor/trace.h"

#include <gmock/gmock.h>

#include "base/random.h"
#include "oracle/monitor/contracts.h"
#include "tests/support.h"

namespace ctxfuzz::monitor {
namespace {

using testing::HasSubstr;

// Where and why reading stops, when the trace comes in pieces of `size` bytes.
std::string Read(std::string_view trace, size_t size = 1 << 20) {
  const Model model =
      Must(CompileContracts("After(wake) Eventually(switch_in) Within(10) PerTask", "f", {}));
  Monitor monitor({&model, 1});
  TraceReader reader(monitor, "task");
  Status status = Ok();
  for (size_t at = 0; at < trace.size() && status.ok(); at += size) {
    status = reader.Feed(trace.substr(at, size));
  }
  if (status.ok()) status = reader.Finish();
  if (!status.ok()) return fmt::format("{}: {}", reader.lines(), status.error().message);
  if (!monitor.violation()) return "clean";
  return fmt::format("{}: task {}", reader.lines(), reader.TaskName(monitor.violation()->task));
}

TEST(Trace, ADeadlinePassesOnTheLineOfAnyTask) {
  EXPECT_EQ(Read("wake task=idle time=5\nwake task=2 time=15\nswitch_in task=2\n"), "clean");
  EXPECT_EQ(Read("wake task=idle time=5\nwake task=2 time=16\n"), "2: task idle");
  EXPECT_EQ(Read("wake task=900000 time=5\nprint any text = time=16"), "2: task 900000");
}

TEST(Trace, AColouredEventIsNotTakenForAnother) {
  EXPECT_THAT(Read("\033[31mwake\033[0m task=1"), HasSubstr("1: the line starts with a colour"));
}

TEST(Trace, TheWayAFileWasSavedMakesNoDifference) {
  for (const char* trace : {"\xef\xbb\xbfwake task=1 time=1\r\n\r\nswitch_in task=1 time=12\r\n",
                            "wake task=1 time=1\r# old Mac\rswitch_in task=1 time=12\r",
                            "wake: task=1 time=1\nwakes\n\"switch_in\", task=1 time=12",
                            "  WAKE\tTask=1  TIME=1 # why\n# note\nSwitch_In time=12 task=01",
                            "wake task=1 time=0x1 cpu=3\nother\nswitch_in task=1 time=12\n\n"}) {
    EXPECT_EQ(Read(trace), "3: task 1") << trace;
    EXPECT_EQ(Read(trace, 1), "3: task 1") << trace;
  }
}

TEST(Trace, ErrorsNameTheLine) {
  EXPECT_THAT(Read("\nwake task"), HasSubstr("2: expected key=value, not 'task'"));
  EXPECT_THAT(Read("wake time=3"), HasSubstr("1: the model is per task"));
  EXPECT_THAT(Read("wake task=1 time=1.5"), HasSubstr("1: time must be a whole number"));
  EXPECT_THAT(Read("x time=9\nx time=8"), HasSubstr("2: time goes back"));
  EXPECT_THAT(Read("time=3 wake"), HasSubstr("1: expected an event's name"));
  EXPECT_THAT(Read({"\xff\xfew\0a\0\n\0", 8}), HasSubstr("UTF-8"));
  EXPECT_THAT(Read("\n" + std::string(200'000, 'x'), 4096), HasSubstr("2: the line is longer"));
}

TEST(Trace, WherePiecesEndMakesNoDifference) {
  const Words parts = {"wake task=1", "switch_in task=1",
                       " time=4",     " time=20",
                       "\n",          "\n",
                       "\n",          "\r\n",
                       " ",           "#",
                       "=",           "x"};
  for (int seed = 0; seed < 300; ++seed) {
    Random random(seed);
    std::string trace;
    for (int i = 0; i < 14; ++i) trace += random.Pick(parts);
    ASSERT_EQ(Read(trace, 1 + random.Below(9)), Read(trace)) << trace;
  }
}

}  // namespace
}  // namespace ctxfuzz::monitor
