#include "toolchain/tool.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "tests/support.h"
#include "toolchain/cache.h"

namespace ctxfuzz {
namespace {

RC_GTEST_PROP(ParseDepfile, ReadsNamesAsCompilersEscapeThem, ()) {
  const auto name = rc::gen::nonEmpty(
      rc::gen::container<std::string>(rc::gen::elementOf(std::string("ab/. #$"))));
  const Words names = *rc::gen::container<Words>(name);
  std::string rule = "object:";
  for (const std::string& plain : names) {
    rule += " \\\n " + ReplaceAll(ReplaceAll(ReplaceAll(plain, " ", "\\ "), "#", "\\#"), "$", "$$");
  }
  RC_ASSERT(ParseDepfile(rule + "\nphony:\n") == names);
}

TEST(Classify, AQuotedCommentIsNoCrash) {
  const auto status = [](const std::string& err) { return Classify({.code = 1, .err = err}); };
  EXPECT_EQ(status("a.c:1:1: internal compiler error: in f, at x.cc:1\n"), BuildStatus::kCrashed);
  EXPECT_EQ(status("a.c:1:1: error: no\n  1 | x // internal compiler error\n    | ^\n"),
            BuildStatus::kRejected);
  EXPECT_EQ(status("a.c:1:1: error: no\nx // internal compiler error\n^\n"),
            BuildStatus::kRejected);
}

TEST(FirstError, NamesNoFileThatIsGone) {
  EXPECT_EQ(FirstError("/gone/ccX1.s:4: Error: no\n"), "assembly:4: Error: no");
  EXPECT_EQ(FirstError("/gone/a.c:4: undefined reference"), "a.c:4: undefined reference");
  EXPECT_EQ(FirstError("/dev/null:4: error: no"), "/dev/null:4: error: no");
}

TEST(TrimFolder, DeletesTheOldestFirst) {
  const Scratch scratch;
  const std::string older = scratch.Write("older", "12345");
  const std::string newer = scratch.Write("newer", "12345");
  std::filesystem::last_write_time(older,
                                   std::filesystem::last_write_time(newer) - std::chrono::hours(1));
  TrimFolder(scratch.path(), 10);
  EXPECT_TRUE(Exists(older));
  TrimFolder(scratch.path(), 9);
  EXPECT_FALSE(Exists(older));
  EXPECT_TRUE(Exists(newer));
}

}  // namespace
}  // namespace ctxfuzz
