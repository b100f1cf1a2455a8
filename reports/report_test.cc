#include "reports/report.h"

#include <gmock/gmock.h>

namespace ctxfuzz {
namespace {

TEST(Report, IsNeverCleanWithoutWork) {
  EXPECT_EQ(Report().verdict(), Verdict::kInconclusive);
  EXPECT_EQ(Report({.stats = {.programs = 1}}).verdict(), Verdict::kClean);
  EXPECT_EQ(Report({.stats = {.programs = 1}, .inconclusive = "why"}).verdict(),
            Verdict::kInconclusive);
  EXPECT_EQ(Report({.findings = {{}}}).verdict(), Verdict::kFindings);
}

TEST(Report, AMergeAddsWorkAndKeepsOneFindingForEachSignature) {
  Report report = {.findings = {{.signature = "a"}}, .stats = {.switches = 1}};
  report.Merge({.findings = {{.signature = "a"}, {.signature = "b"}}, .stats = {.switches = 2}});
  EXPECT_EQ(report.findings.size(), 2U);
  EXPECT_EQ(report.stats.switches, 3U);
}

TEST(Finding, ReadsLikeACompilerError) {
  const Finding finding = {.title = "register r9 was not restored",
                           .target = "cortex-m3",
                           .scope = "all 8 builds",
                           .explanation = {"task 2 \x1b"},
                           .details = {{"steps", {"7", "8"}}},
                           .path = "my out/x"};
  EXPECT_EQ(FormatFinding(finding),
            "register r9 was not restored                     cortex-m3, all 8 builds\n"
            "  task 2 \\x1b\n"
            "  steps   7\n"
            "          8\n"
            "  replay  ctxfuzz replay 'my out/x'\n");
}

TEST(Finding, ASignatureIsAFileName) {
  EXPECT_THAT(MakeSignature(FindingKind::kRegister, "../R9 d8", "x"),
              testing::MatchesRegex("register-r9-d8-[0-9a-f]{6}"));
  EXPECT_NE(MakeSignature(FindingKind::kHang, "", "x"), MakeSignature(FindingKind::kHang, "", "y"));
}

}  // namespace
}  // namespace ctxfuzz
