#include "oracle/programs/crash.h"

#include <gtest/gtest.h>

#include "base/text.h"

namespace ctxfuzz::programs {
namespace {

std::string IdentityOf(const std::string& diagnostics) {
  return ReadCrash(SplitLines(diagnostics).back(), diagnostics).identity;
}

TEST(ReadCrash, OneCrashInTwoProgramsAndVersionsIsOne) {
  const std::string first = IdentityOf(
      "during RTL pass: vregs\na.c:3:1: internal compiler error: in extract_insn, at "
      "recog.c:2770\n");
  EXPECT_EQ(first, IdentityOf("during RTL pass: vregs\nb.c:9:4: internal compiler error: in "
                              "extract_insn, at recog.cc:2791\n"));
  EXPECT_NE(first, IdentityOf("during RTL pass: vregs\nb.c:9:4: internal compiler error: in "
                              "simplify, at recog.cc:2791\n"));
}

TEST(ReadCrash, OutputThatDoesNotAssembleCountsAndASyntaxErrorDoesNot) {
  const auto read = [](const std::string& text) { return ReadAssemblerFailure(text); };
  EXPECT_EQ(read("/tmp/x/ccAb.s:12: Error: offset out of range\n")->pass, "assembler");
  EXPECT_FALSE(read("a.c:1:1: error: expected ';'\n"));
  EXPECT_FALSE(read("port.S:3: Error: bad instruction `x'\n"));
}

}  // namespace
}  // namespace ctxfuzz::programs
