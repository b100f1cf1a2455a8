#include "fuzz/compiler/reduce/cut_lines.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace ctxfuzz::programs {
namespace {

TEST(CutLines, LeavesWhatTheFailureNeedsAndNeverUnbalancesBraces) {
  const std::string source =
      "static int used = 1;\nstatic int unused = 2;\nstatic int helper(void);\n"
      "static int helper(void)\n{\n  return unused;\n}\n"
      "int main(void)\n{\n  helper();\n  if (1)\n  {\n    helper();\n    bug(used);\n  }\n  return "
      "0;\n}\n";
  const auto interesting = [](const std::vector<SourceFile>& files) {
    EXPECT_EQ(std::ranges::count(files[0].text, '{'), std::ranges::count(files[0].text, '}'));
    return Contains(files[0].text, "bug(");
  };
  EXPECT_EQ(CutLines(
                {{"a.c", source}}, interesting, [] { return false; }, 2)[0]
                .text,
            "static int used = 1;\nint main(void)\n{\n  if (1)\n  {\n    bug(used);\n  }\n}\n");
}

}  // namespace
}  // namespace ctxfuzz::programs
