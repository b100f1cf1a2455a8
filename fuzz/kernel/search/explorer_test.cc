#include "fuzz/kernel/search/explorer.h"

#include <gtest/gtest.h>

#include "fuzz/kernel/build/faults.h"
#include "fuzz/kernel/input/text.h"
#include "tests/support.h"

namespace ctxfuzz {
namespace {

KernelBuild Build(const KernelUnderTest& kernel, const char* target = "cortex-m3") {
  return Must(
      BuildKernel(kernel, *Must(FindTarget(target)), Must(ParseConfig("arm-none-eabi-gcc -O2"))));
}

// The first `count` sequences, or those up to the first that fails.
std::vector<Sequence> Explore(const KernelBuild& build, uint64_t seed, size_t count,
                              const SearchParts& parts = {}) {
  std::vector<Sequence> sequences;
  const auto explorer = Must(Explorer::Open(build, parts, seed, [&](const Attempt& attempt) {
    sequences.push_back(attempt.sequence);
    return !attempt.failed && sequences.size() < count;
  }));
  while (explorer->Explore()) {
  }
  return sequences;
}

TEST(Explorer, ASequenceThatWasWrittenAsItRanEndsAtTheSameInstructionWhenRunAlone) {
  for (const auto& [target, preemptive] : {std::pair("cortex-m4f", true),
                                           {"cortex-a9", true},
                                           {"cortex-m0", true},
                                           {"cortex-m3", false}}) {
    const KernelBuild build = Build(ReferenceKernel(preemptive), target);
    const auto alone = Must(build.Open({}));
    std::unique_ptr<Explorer> explorer;
    int left = 1500;
    explorer = Must(Explorer::Open(build, {}, 1, [&, target = target](const Attempt& attempt) {
      const std::string text = FormatSequence(attempt.sequence);
      EXPECT_FALSE(attempt.failed) << text;
      EXPECT_FALSE(alone->Run(attempt.sequence)) << text;
      EXPECT_EQ(alone->machine().now(), explorer->runner().machine().now()) << target << text;
      return --left > 0 && !HasFailure();
    }));
    while (explorer->Explore()) {
    }
  }
}

TEST(Explorer, OneSeedGivesTheSameSequencesAndAnotherOthers) {
  const KernelBuild build = Build(ReferenceKernel(true));
  EXPECT_TRUE(Explore(build, 1, 500) == Explore(build, 1, 500));
  EXPECT_FALSE(Explore(build, 1, 500) == Explore(build, 2, 500));
}

TEST(Explorer, ARivalTakesTheTokenThatAPreemptedCallHasSeen) {
  const KernelBuild build =
      Build(Must(KernelWithFault(Must(FindFault("give-trusts-early-count")))));
  constexpr size_t kMost = 60'000;
  const std::vector<Sequence> sequences = Explore(build, 1, kMost);
  ASSERT_LT(sequences.size(), kMost);
  EXPECT_TRUE(Must(build.Open({}))->Run(sequences.back()));
  EXPECT_FALSE(Must(Build(ReferenceKernel(true)).Open({}))->Run(sequences.back()));
}

TEST(Coverage, AFeatureIsAGainUntilItIsKeptAndThenOnlyInFewerSteps) {
  Coverage coverage;
  const auto gains_at = [&](uint16_t length) {
    coverage.BeginRun();
    coverage.BeginStep(length, true);
    coverage.AddState(3, 42);
    coverage.EndStep();
    return coverage.gains().size();
  };
  ASSERT_EQ(gains_at(5), 1);
  EXPECT_EQ(Coverage::FamilyOf(coverage.gains()[0].feature), 3);
  EXPECT_EQ(coverage.KeepAll(), 1);
  EXPECT_EQ(gains_at(5), 0);
  EXPECT_EQ(gains_at(4), 1);
  EXPECT_EQ(coverage.KeepAll(), 0);
}

}  // namespace
}  // namespace ctxfuzz
