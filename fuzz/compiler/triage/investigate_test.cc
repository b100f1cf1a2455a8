#include "fuzz/compiler/triage/investigate.h"

#include <gtest/gtest.h>

#include "tests/support.h"

namespace ctxfuzz::programs {
namespace {

std::string FlagsNeededBy(const std::string& source) {
  const Program program =
      Must(WithFiles({.target = Must(FindTarget("cortex-a9"))}, {{"a.c", source}}));
  const Config config =
      Must(ParseConfig("clang -O1 -mthumb -mfloat-abi=softfp -mlong-calls -mabi=apcs-gnu"));
  const Failure failure = FailureOf(Must(TryProgram(program, config)));
  return Join(Must(MinimiseFlags(program, config, failure)).flags, " ");
}

TEST(MinimiseFlags, KeepsWhatAnOlderAbiNeedsToCallTheLibraries) {
  EXPECT_EQ(FlagsNeededBy("int main(void) { return 1; }"), "-O2");
  EXPECT_EQ(FlagsNeededBy("int main(void) {\n#ifndef __ARM_EABI__\nreturn 1;\n#endif\n}"),
            "-O2 -mthumb -mfloat-abi=softfp -mabi=apcs-gnu");
}

}  // namespace
}  // namespace ctxfuzz::programs
