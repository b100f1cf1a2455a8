#include "fuzz/kernel/triage/excerpt.h"

#include <gmock/gmock.h>

namespace ctxfuzz {
namespace {

TEST(ExcerptOfTrace, KeepsAnEarlyInterruptTheCauseAndTheEnd) {
  Words trace(5000, "000100  idle.c:1  nop");
  trace[100] = "-- interrupt: give semaphore 0, at os.c:7";
  trace[101] = "000200  os.c:40  push {r4}";
  trace[2000] = "000300  os.c:7  ldr r0, [r1]";
  trace[3000] = "000400  os.c:70  bx lr";
  trace.back() = "-- a call failed";
  const Words excerpt = ExcerptOfTrace(trace, "os.c:7");
  EXPECT_THAT(excerpt, testing::IsSupersetOf({trace[100], trace[101], trace[2000], trace.back()}));
  EXPECT_THAT(excerpt, testing::Not(testing::Contains(trace[3000])));
  EXPECT_EQ(excerpt[0], "... 80 lines left out");
  EXPECT_LT(excerpt.size(), 300);
}

}  // namespace
}  // namespace ctxfuzz
