#include "reports/report.h"

#include <gmock/gmock.h>

namespace ctxfuzz {
namespace {

TEST(Report, ShowsWhatItsVerdictRestsOn) {
  Report report = {.stats = {.operations = 1200}};
  EXPECT_EQ(report.verdict(), Verdict::kInconclusive);
  report.ledger.Check(BuildItem("cortex-m3", "gcc"));
  report.ledger.Skip(BuildItem("cortex-m3", "clang"), "no lld");
  report.ledger.Check({Topic::kOperation, "yield"}, 1200);
  report.ledger.coverage = {200, 50, 10, 5};
  report.ledger.policy = "loose";
  EXPECT_EQ(FormatReport(report),
            "evidence\n"
            "  builds       1 of 2, on cortex-m3\n"
            "  operations   yield 1,200\n"
            "  code run     50 of 200 lines (25%), 5 of 10 functions (50%)\n"
            "  policy       loose\n"
            "  gaps         build not checked: clang on cortex-m3 (no lld)\n"
            "clean: 1,200 operations in 0.0 CPU-seconds\n");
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
