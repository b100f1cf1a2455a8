#include "oracle/ledger.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

namespace ctxfuzz {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

const Item kGccBuild = BuildItem("cortex-m3", "gcc");
const Item kClangBuild = BuildItem("cortex-m3", "clang");

TEST(Ledger, IsCleanOnlyOnceSomethingWasChecked) {
  Ledger ledger;
  ledger.Plan(kGccBuild);
  ledger.Check(kGccBuild, 0);
  EXPECT_THAT(ledger.Doubts(), ElementsAre("nothing was checked"));
  ledger.Check(kGccBuild);
  EXPECT_EQ(ledger.Decide(false), Verdict::kClean);
  EXPECT_EQ(ledger.Decide(true), Verdict::kFindings);
  EXPECT_THAT(ledger.Gaps(), IsEmpty());
  ledger.AddDoubt("undefined behaviour");
  EXPECT_EQ(ledger.Decide(false), Verdict::kInconclusive);
}

TEST(Ledger, ARequiredItemThatNobodyAccountsForIsADoubt) {
  Ledger ledger;
  ledger.Check(kGccBuild);
  ledger.Require(kClangBuild);
  EXPECT_THAT(ledger.Doubts(),
              ElementsAre("build not checked: clang on cortex-m3 (the run never got to it)"));
}

TEST(Ledger, ASkippedItemIsAGapAndADoubtOnlyIfItWasRequired) {
  Ledger ledger;
  ledger.Check(kGccBuild);
  ledger.Skip(kGccBuild, "it died");
  EXPECT_THAT(ledger.Gaps(), ElementsAre("build checked only in part: gcc on cortex-m3 (it died)"));
  EXPECT_EQ(ledger.Decide(false), Verdict::kClean);
  ledger.Require(kGccBuild);
  EXPECT_EQ(ledger.Decide(false), Verdict::kInconclusive);
}

TEST(Ledger, ATargetIsCheckedThroughItsBuilds) {
  Ledger ledger;
  ledger.Require({Topic::kTarget, "cortex-m0"});
  ledger.Check(kGccBuild);
  EXPECT_EQ(ledger.Decide(false), Verdict::kInconclusive);
  ledger.Check(BuildItem("cortex-m0", "gcc"));
  EXPECT_EQ(ledger.Decide(false), Verdict::kClean);
}

TEST(Ledger, AnUncheckedTargetGivesTheReasonOfItsSkippedBuilds) {
  Ledger ledger;
  ledger.Require({Topic::kTarget, "cortex-m3"});
  ledger.Skip(BuildItem("cortex-m0", "gcc"), "another target's");
  EXPECT_THAT(ledger.Doubts(),
              ElementsAre("target not checked: cortex-m3 (the run never got to it)"));
  ledger.Skip(kGccBuild, "no FPU");
  EXPECT_THAT(ledger.Doubts(),
              ElementsAre("target not checked: cortex-m3 (its builds were skipped: no FPU)"));
  ledger.Plan(kClangBuild);
  EXPECT_THAT(ledger.Doubts(), ElementsAre(testing::HasSubstr("skipped or never reached: no FPU")));
}

// Whatever the order of the entries, and however they are split between two ledgers.
RC_GTEST_PROP(Ledger, CleanMeansThatEachRequiredItemWasCheckedAndNotSkipped,
              (const std::vector<uint8_t>& entries)) {
  Ledger parts[2];
  unsigned required = 0;
  unsigned checked = 0;
  unsigned skipped = 0;
  for (const uint8_t entry : entries) {
    Ledger& ledger = parts[entry >> 7];
    const unsigned bit = 1U << (entry & 3);
    const Item item = {Topic::kMonitor, std::to_string(bit)};
    switch (entry >> 2 & 3) {
      case 0:
        ledger.Require(item), required |= bit;
        break;
      case 1:
        ledger.Skip(item, "why"), skipped |= bit;
        break;
      default:
        ledger.Check(item), checked |= bit;
    }
  }
  parts[0].Merge(parts[1]);
  const bool clean = checked != 0 && (required & (~checked | skipped)) == 0;
  RC_ASSERT((parts[0].Decide(false) == Verdict::kClean) == clean);
}

}  // namespace
}  // namespace ctxfuzz
