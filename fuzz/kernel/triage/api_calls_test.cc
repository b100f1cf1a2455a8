#include "fuzz/kernel/triage/api_calls.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

namespace ctxfuzz {
namespace {

TEST(ApiCalls, AreWhatTheBindingCallsAndDoesNotDefine) {
  const std::string source = R"(
#define CHECKED(call) \
  os_check(call)
int cf_take(uint32_t s, uint32_t t);
static int timeout(int t) { return t; }
int cf_take(uint32_t s, uint32_t t) { /* not_this(1) */
  if (sizeof(t)) return OS_TAKE(&all[s], timeout(t), "nor_this(", (VOID(*)(int))f);
}
int cf_give(int s) { return CHECKED(os_give(s)); }
int cf_give_from_isr(int s) { return cf_give(s) && cf_give_from_isr(s); }
void cf_yield(void) {})";
  for (const std::string& text : {source, "\xef\xbb\xbf" + ReplaceAll(source, "\n", "\r\n")}) {
    EXPECT_EQ(CallsInSource(text, "cf_take", {}), Words{"OS_TAKE"});
    EXPECT_EQ(CallsInSource(text, "cf_give_from_isr", {}), (Words{"os_check", "os_give"}));
    EXPECT_EQ(CallsInSource(text, "cf_yield", {}), Words{});
    EXPECT_EQ(CallsInSource(text, "cf_exit", {}), Words{});
  }
}

TEST(ApiCalls, TheLinesWithCodeSettleEachCondition) {
  const std::string inside = "void f(void) {\n#if defined(A)\n a();\n#else\n b();\n#endif\n}";
  EXPECT_EQ(CallsInSource(inside, "f", {1, 3, 7}), Words{"a"});
  EXPECT_EQ(CallsInSource("int f(int x) {\nif (x) a();\nb();\n}", "f", {1, 2, 3}, {2}), Words{"b"});
  EXPECT_EQ(CallsInSource(inside, "f", {1, 5, 7}), Words{"b"});
  const std::string outside = "#if A\nvoid f(void) { a(); }\n#else\nvoid f(void) { b(); }\n#endif";
  EXPECT_EQ(CallsInSource(outside, "f", {2}), Words{"a"});
  EXPECT_EQ(CallsInSource(outside, "f", {4}), Words{"b"});
}

RC_GTEST_PROP(ApiCalls, AnyTextGivesOnlyNamesThatItHas, ()) {
  const Words parts = *rc::gen::container<Words>(rc::gen::elementOf(Words{
      "f", "g", "f() {", "g(", "(", ")", "{", "}", "#", "#define", "\\", "\n", "*", "\"", "/*"}));
  RC_ASSERT(CallsInSource(Join(parts, " "), "f", {1}).size() <= 2U);
  for (const std::string& name : CallsInSource(Join(parts, " "), "f", {1}))
    RC_ASSERT(Contains(Join(parts, " "), name));
}

}  // namespace
}  // namespace ctxfuzz
