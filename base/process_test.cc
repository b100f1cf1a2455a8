#include "base/process.h"

#include <gmock/gmock.h>

#include <csignal>

#include "tests/support.h"

namespace ctxfuzz {
namespace {

using End = ProcessResult::End;
using testing::HasSubstr;

ProcessResult Shell(const std::string& script, const ProcessOptions& options = {}) {
  return Must(RunProcess({"sh", "-c", script}, options));
}

TEST(RunProcess, PassesArgumentsUntouched) {
  EXPECT_EQ(Must(RunProcess({"printf", "%s|", "a b", "$HOME;*"})).out, "a b|$HOME;*|");
}

TEST(RunProcess, ReportsBothStreamsAndHowItEnded) {
  const Scratch scratch;
  const ProcessResult result = Shell("pwd; echo $NAME >&2; exit 7",
                                     {.directory = scratch.path(), .environment = {"NAME=x"}});
  EXPECT_THAT(result.out, HasSubstr(scratch.path().filename().string()));
  EXPECT_EQ(result.err, "x\n");
  EXPECT_EQ(result.code, 7);
  EXPECT_EQ(Shell("kill -SEGV $$").end, End::kSignalled);
}

TEST(RunProcess, TheTimeLimitEndsGrandchildrenToo) {
  const ProcessResult result = Shell("sleep 100 & echo $!; wait", {.time_limit = Seconds(1)});
  EXPECT_EQ(result.end, End::kTimedOut);
  EXPECT_NE(kill(std::stoi(result.out), 0), 0);
}

TEST(RunProcess, LimitsOutputAndMemory) {
  EXPECT_EQ(Shell("head -c 1000000 /dev/zero", {.output_limit = 10}).out.size(), 10U);
  EXPECT_EQ(Shell("ulimit -v", {.memory_limit = 512 << 20}).out, "524288\n");
}

TEST(RunProcess, NamesWhatCannotBeStarted) {
  EXPECT_THAT(ErrorOf(RunProcess({"no-such-program"})), HasSubstr("'no-such-program'"));
  EXPECT_THAT(ErrorOf(RunProcess({"true"}, {.directory = "/no/such"})), HasSubstr("/no/such"));
}

}  // namespace
}  // namespace ctxfuzz
