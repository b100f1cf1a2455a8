#include "oracle/monitor/trace_verdict.h"

#include <gmock/gmock.h>

#include "oracle/monitor/contracts.h"
#include "tests/support.h"

namespace ctxfuzz::monitor {
namespace {

using testing::HasSubstr;

std::string DoubtsOfTrace(std::string_view properties, std::string_view trace,
                          bool interrupted = false) {
  const Model model = Must(CompileContracts(properties, "f", {}));
  Monitor monitor({&model, 1});
  TraceReader reader(monitor, "task");
  Must(reader.Feed(trace));
  return Join(JudgeTrace({&model, 1}, monitor, reader, interrupted).Doubts(), "; ");
}

TEST(TraceVerdict, IsCleanOnlyIfTheWholeTraceTestedTheRule) {
  const char* rule = "After(a) Eventually(b) Within(10)";
  EXPECT_EQ(DoubtsOfTrace(rule, "a time=1\nb time=2\n"), "");
  EXPECT_THAT(DoubtsOfTrace(rule, "a time=1\nb time=2\n", true), HasSubstr("interrupted"));
  EXPECT_THAT(DoubtsOfTrace(rule, "a\nb\n"), HasSubstr("no line of the trace has time="));
  EXPECT_THAT(DoubtsOfTrace(rule, "b time=2\n"), HasSubstr("never occurred"));
}

TEST(TraceVerdict, LostEventsAreADoubt) {
  const char* rule = "After(a) Never(b) UntilAfter(c)";
  const std::string trace = " t-1 [000] 1.000001: a: x=1\n t-1 [000] 1.000002: c: x=1\n";
  EXPECT_EQ(DoubtsOfTrace(rule, trace), "");
  EXPECT_THAT(DoubtsOfTrace(rule, trace + "CPU:0 [LOST 3 EVENTS]\n"), HasSubstr("lost events"));
}

TEST(TraceVerdict, ABrokenAssumptionIsADoubt) {
  const char* rule =
      "component x\nassumes Never(early) UntilAfter(a)\nguarantees After(a) Never(b) UntilAfter(c)";
  EXPECT_EQ(DoubtsOfTrace(rule, "a\nc\n"), "");
  EXPECT_THAT(DoubtsOfTrace(rule, "early\na\nc\n"), HasSubstr("an assumption does not hold"));
}

}  // namespace
}  // namespace ctxfuzz::monitor
