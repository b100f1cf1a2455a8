#include <gmock/gmock.h>

#include "bench/compilers/formats.h"
#include "tests/browser.h"

namespace ctxfuzz::bench {
namespace {

Entry Measured(const std::string& target, const std::string& compiler, double instructions,
               double bytes) {
  return {
      target, compiler, "", {{"tick-1", {{"instructions", instructions}, {"code_bytes", bytes}}}}};
}

TEST(BenchPage, GivesTheAnswerAndAPlotWithNoOverlapInChromium) {
  if (!HasChromium()) GTEST_SKIP() << "chromium is not installed";
  Results results = {
      .entries = {Measured("few", "gcc -O3", 100, 2000), Measured("few", "gcc -O2", 105, 1200),
                  Measured("few", "gcc -Os", 150, 1000), Measured("few", "clang -Oz", 150, 1000),
                  Measured("few", "broken -O2", 1, 1), Measured("few", "gcc -O0", 300, 3000)}};
  results.entries[4].Fail("fails: r9 was lost");
  for (int i = 0; i < 45; ++i) {
    const std::string name = fmt::format("cc{} -f{}", i, std::string(80, 'x'));
    results.entries.push_back(Measured("many", name, i == 0 ? 90 : 100 + i % 2, 1000 + i % 3));
  }
  const PageFacts expected = {
      {"faults", {}},
      {"#few .choice h3", {"Fastest", "Smallest", "Best compromise"}},
      {"#few .choice .value", {"gcc -O3", "gcc -Os", "gcc -O2"}},
      {"#few .choice b", {"5.0%", "20.0%", "19.0%"}},
      {"#few .choice:nth-child(2) p:nth-of-type(2)", {"It ties with clang -Oz."}},
      {"#few .warning", {"Left out: broken -O2 fails: r9 was lost"}},
      {"#few .point text", {"gcc -O2", "gcc -Os", "clang -Oz", "gcc -O3", "gcc -O0"}},
      {"#few .point:not(:has(.best)) text", {"gcc -O0"}},
      {"#many .point .marker", Words(40, "")},
      {"#many .ranking .marker", Words(45, "")}};
  EXPECT_EQ(InspectPage(FormatPage(results), expected), expected);
}

}  // namespace
}  // namespace ctxfuzz::bench
