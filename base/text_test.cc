#include "base/text.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "tests/support.h"

namespace ctxfuzz {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Text, EachKindOfLineEndBecomesOneLineFeed) {
  EXPECT_EQ(NormalizeLineEnds("a\r\nb\rc\n\r\rd\r"), "a\nb\nc\n\n\nd\n");
}

TEST(SplitWords, FollowsTheShellsQuotingAndExpandsNothing) {
  EXPECT_THAT(Must(SplitWords(R"( cc  -I"my dir" '-DA="b"' a\ b "" $HOME;x )")),
              ElementsAre("cc", "-Imy dir", "-DA=\"b\"", "a b", "", "$HOME;x"));
  EXPECT_THAT(ErrorOf(SplitWords("cc 'open")), HasSubstr("closing ' is missing"));
}

RC_GTEST_PROP(SplitWords, UndoesQuoteWords, (const Words& words)) {
  RC_ASSERT(Must(SplitWords(QuoteWords(words))) == words);
}

TEST(SplitLines, TakesBothLineEnds) {
  EXPECT_THAT(SplitLines("a\r\n\nb\n"), ElementsAre("a", "", "b"));
}

TEST(ParseDuration, ReadsEachUnit) {
  EXPECT_EQ(Must(ParseDuration("90s")).count(), 90);
  EXPECT_EQ(Must(ParseDuration("1.5M")).count(), 90);
  EXPECT_EQ(Must(ParseDuration(" 2 h")).count(), 7200);
  EXPECT_EQ(Must(ParseDuration("7")).count(), 7);
  for (const char* bad : {"", "s", "0s", "-1s", "5ms", "nan", "inf", "1e9h"}) {
    EXPECT_THAT(ErrorOf(ParseDuration(bad)), HasSubstr("not a duration")) << bad;
  }
}

TEST(Printable, EscapesControlsAndKeepsText) {
  EXPECT_EQ(Printable("größe\t\n"), "größe\t\n");
  EXPECT_EQ(Printable("\x1b[2J\r\xc2\x9b\xff"), R"(\x1b[2J\x0d\xc2\x9b\xff)");
}

RC_GTEST_PROP(Printable, LeavesNothingToEscape, (const std::string& text)) {
  RC_ASSERT(Printable(Printable(text)) == Printable(text));
  RC_ASSERT(!Contains(Printable(text), "\x1b"));
}

TEST(Plural, CountsInEnglish) {
  EXPECT_EQ(Plural(1, "switch"), "1 switch");
  EXPECT_EQ(Plural(1002003, "switch"), "1,002,003 switches");
  EXPECT_EQ(Plural(0, "build"), "0 builds");
}

}  // namespace
}  // namespace ctxfuzz
