#include "oracle/programs/source/evaluation_order.h"

#include <gtest/gtest.h>

#include <random>

#include "base/text.h"

namespace ctxfuzz::programs {
namespace {

std::string UnorderedCallIn(const std::string& statements) {
  const std::string helpers =
      "int g, h, a[4]; struct { int n; } s;\n"
      "__attribute__((noinline)) int bump(void) { return ++g; }\n"
      "int outer(void) { return bump(); }  int peek(void) { return g == 1; }\n"
      "int next(void) { static int n; return n++; }  int fill(int n, int *p) { *p <<= n; return 0; "
      "}\n"
      "int field(void) { s.n += 1; return 0; }  int add(int x, int y) { x += y; return x; }\n";
  return FindUnorderedCall(helpers + "int main(void) { int x = 0; " + statements + " }")
      .value_or("none");
}

TEST(FindUnorderedCall, NamesTheCallAndTheVariable) {
  EXPECT_EQ(UnorderedCallIn("return g + bump();"), "at line 6, bump writes g");
  EXPECT_EQ(UnorderedCallIn("a[g] = outer();"), "at line 6, outer writes g");
  EXPECT_EQ(UnorderedCallIn("add(peek(), bump());"), "at line 6, bump writes g");
  EXPECT_EQ(UnorderedCallIn("if (next() < next()) x++;"),
            "at line 6, next writes a static variable");
  EXPECT_EQ(UnorderedCallIn("return x - fill(add(1, 2), &x);"), "at line 6, fill writes x");
  EXPECT_EQ(UnorderedCallIn("return field() != s.n;"), "at line 6, field writes s");
}

TEST(FindUnorderedCall, LeavesOrderedCallsAlone) {
  for (const char* statements :
       {"g = bump();", "return h + bump();", "return bump() && g;", "return bump() ? g : 0;",
        "if (bump()) g++;", "int y = bump(), z = g;", "return add(g, 1) + peek() + g;",
        "return add(x, 1) + x;", "fill(1, a + bump());", "x += fill(x, a);",
        "for (bump(); g < 3; bump()) h += g;"}) {
    EXPECT_EQ(UnorderedCallIn(statements), "none") << statements;
  }
}

TEST(FindUnorderedCall, FindsNothingInAnyTextThatWritesNothing) {
  const Words pieces = {"f", "g", "(", ")",  "{", "}", "[", "]",
                        ";", ",", "*", "if", ".", "&", "\""};
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    std::string text = round % 2 == 0 ? "int g; int f(int *p) {" : "";
    for (size_t n = random() % 30; n > 0; --n) text += pieces[random() % pieces.size()] + " ";
    EXPECT_FALSE(FindUnorderedCall(text).has_value()) << text;
  }
}

}  // namespace
}  // namespace ctxfuzz::programs
