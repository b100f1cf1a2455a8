#include "toolchain/macros.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "tests/support.h"

namespace ctxfuzz {
namespace {

std::string SetMacro(std::string_view source, const std::string& setting) {
  return WithMacroSettings(source, Must(ParseMacroSettings({setting})));
}

TEST(Macros, ADefinitionIsReplacedHoweverItIsWritten) {
  EXPECT_EQ(SetMacro("\xef\xbb\xbf # define A \\\r\n (1) /* two\r\nlines */\r\nA\r\n", "A=2"),
            "#define A 2\n\n\nA\n");
  EXPECT_EQ(SetMacro("#ifndef GUARD\n#define A(x) x\n#define AB 1\n#endif", "A=undefined"),
            "#ifndef GUARD\n\n#define AB 1\n#endif");
  EXPECT_EQ(SetMacro("char *s = \"/*\"; // it's /*\n#define A 1\n", "A"),
            "char *s = \"/*\"; // it's /*\n#define A 1\n");
  EXPECT_EQ(SetMacro("// /*\n#define A 0\n", "A"), "// /*\n#define A 1\n");
}

TEST(Macros, DefaultsAndCommentsStay) {
  for (const char* text : {"#ifndef A\n#define A 1\n#endif\n", "/*\n#define A 1\n*/\n",
                           "#if B\n#elif !defined(A)\n#if C\n#endif\n#define A 1\n#endif\n"}) {
    EXPECT_EQ(SetMacro(text, "A=undefined"), text);
  }
}

TEST(Macros, OnlyATestOrAUseCountsAsUsing) {
  EXPECT_TRUE(UsesMacro("#ifdef A\n#endif\n", "A"));
  EXPECT_TRUE(UsesMacro("#define B (A + 1)\n", "A"));
  EXPECT_FALSE(UsesMacro("#define A 1 /* A */\n#undef A\nint AB; // A\n", "A"));
}

TEST(Macros, BadSettingsAreRefused) {
  for (const char* text : {"", "=1", "1A=1", "A B", "A(x)=x", "A=1\n#x", "A=1 /*", "A=\\"}) {
    EXPECT_FALSE(ParseMacroSettings({text}).ok()) << text;
  }
  EXPECT_FALSE(ParseMacroSettings({"A=1", "B", "A=2"}).ok());
  EXPECT_THAT(MacroTexts(Must(ParseMacroSettings({"C=", " B = Undefined ", "A"}))),
              testing::ElementsAre("A=1", "B=undefined", "C="));
}

RC_GTEST_PROP(Macros, AnyTextKeepsItsLinesAndTakesTheSameSettingOnlyOnce,
              (const std::vector<uint8_t>& picks)) {
  const Words pieces = {"\n", "\n#define A ", "\n#if A", "\n#endif", "\n#if B", "/*", "*/",
                        "//", "\\",           "\"",      "'",        "A",       " 1"};
  std::string source;
  for (const uint8_t pick : picks) source += pieces[pick % pieces.size()];
  RC_ASSERT(SetMacro(source, "C=2") == source);
  const std::string changed = SetMacro(source, "A=2");
  RC_ASSERT(std::ranges::count(changed, '\n') == std::ranges::count(source, '\n'));
  RC_ASSERT(SetMacro(changed, "A=2") == changed);
}

RC_GTEST_PROP(Macros, ASettingReadsBackFromItsText, (const std::string& value)) {
  const Result<MacroSettings> settings = ParseMacroSettings({"A=" + value});
  if (settings.ok()) RC_ASSERT(Must(ParseMacroSettings(MacroTexts(*settings))) == *settings);
}

}  // namespace
}  // namespace ctxfuzz
