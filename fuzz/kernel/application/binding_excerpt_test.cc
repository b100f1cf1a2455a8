#include "fuzz/kernel/application/binding_excerpt.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "tests/support.h"

namespace ctxfuzz {
namespace {

TEST(BindingExcerpt, OnlyWhatIsNeededStays) {
  const std::string before = "#define OS_OPTION\n#include \"os.h\"\n";
  const std::string needed = R"(#define LIMIT 3
static int counts[LIMIT];
/* Takes one. */
int cf_take(int i) {
  return counts[i]--;
}
MAKE_MEMORY(idle)
void os_hook(void) {}
static int a, b;
)";
  const std::string unused = R"(#define SPARE 1
CF_KEEP(os_switch);
static __attribute__((noinline)) int spare(void) { return SPARE; }
/* Gives one. */
int cf_give(int i)
{
  return spare();
}
)";
  EXPECT_EQ(WithoutUnused(before + unused + needed + unused, "cf_take(0);"), before + needed);
}

TEST(BindingExcerpt, OnlyTheBranchesThatThePreprocessorTakesStay) {
  const auto takes_second_branch = [](const std::string& marked) -> Result<std::string> {
    return SplitLines(marked.substr(marked.find("#elif")))[1];
  };
  EXPECT_EQ(
      Must(WithoutConditions("a\n#if A\n#if B\nb\n#endif\nc\n#elif C\nd\n#else\ne\n#endif\nf\n",
                             takes_second_branch)),
      "a\nd\nf\n");
}

RC_GTEST_PROP(BindingExcerpt, CuttingAnyTextOnlyTakesAway, (const std::vector<uint8_t>& picks)) {
  const Words pieces = {"\n",
                        "static ",
                        "cf_a ",
                        "B ",
                        "(",
                        ")",
                        "{",
                        "}",
                        ";",
                        ",",
                        "/*",
                        "*/",
                        "__attribute__",
                        "\n#define B ",
                        "\n#include x\n"};
  std::string source;
  for (const uint8_t pick : picks) source += pieces[pick % pieces.size()];
  RC_ASSERT(WithoutUnused(source, "").size() <= source.size());
}

}  // namespace
}  // namespace ctxfuzz
