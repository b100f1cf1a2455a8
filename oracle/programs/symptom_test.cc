#include "oracle/programs/symptom.h"

#include <gtest/gtest.h>

#include "oracle/programs/test_builds.h"

namespace ctxfuzz::programs {
namespace {

TEST(Symptom, EachWayOfFailingHasItsOwn) {
  EXPECT_EQ(SymptomOf(Exits("gcc", 0)), Symptom::kNone);
  EXPECT_EQ(SymptomOf(BuildResult{.stage = BuildResult::Stage::kCompiled}), Symptom::kNone);
  EXPECT_EQ(SymptomOf(BuildResult{}), Symptom::kUnbuilt);
  EXPECT_EQ(SymptomOf(BuildResult{.crash = Crash{}}), Symptom::kCrash);
  EXPECT_EQ(SymptomOf(Exits("gcc", 1)), Symptom::kFailure);
  EXPECT_EQ(SymptomOf(Faults("gcc")), Symptom::kFailure);
  EXPECT_EQ(SymptomOf(Hangs("gcc")), Symptom::kHang);
  BuildResult build = Exits("gcc", 0);
  build.run.violation = {.kind = Violation::Kind::kNotPreserved};
  EXPECT_EQ(SymptomOf(build), Symptom::kConvention);
  build.run.violation = {.kind = Violation::Kind::kWildStack};
  EXPECT_EQ(SymptomOf(build), Symptom::kInterrupt);
}

TEST(Symptom, OutputAndVolatilesShowOnlyBesideARightRun) {
  Execution right = Exits("gcc", 0, "1").run;
  right.volatiles["v"] = {{1}, {0}};
  Execution run = right;
  EXPECT_EQ(SymptomOf(run, &right), Symptom::kNone);
  run.volatiles["v"] = {{2}, {0}};
  EXPECT_EQ(SymptomOf(run, &right), Symptom::kVolatile);
  run.output = "2";
  EXPECT_EQ(SymptomOf(run, &right), Symptom::kOutput);
  EXPECT_EQ(SymptomOf(run), Symptom::kNone);
}

TEST(Symptom, AnInterruptIsNeededOnlyIfTheBuildPassesWithoutOne) {
  const Execution passes = Exits("gcc", 0).run;
  EXPECT_TRUE(NeedsInterrupt(Faults("gcc").run, passes));
  EXPECT_FALSE(NeedsInterrupt(passes, passes));
  EXPECT_FALSE(NeedsInterrupt(Faults("gcc").run, Exits("gcc", 1).run));
}

TEST(Symptom, ProbesShowARegisterThatACallChanged) {
  const Violation violation = {.kind = Violation::Kind::kNotPreserved,
                               .function = 0x100,
                               .return_address = 0x200,
                               .registers = RegisterRange(4, 1)};
  std::vector<RegisterFile> probes(2);
  probes[0].values[kPc] = 0x100;
  probes[0].values[kLr] = 0x201;
  probes[1].values[kPc] = 0x200;
  EXPECT_FALSE(ShowsViolation(violation, probes));
  probes[1].values[4] = 7;
  EXPECT_TRUE(ShowsViolation(violation, probes));
}

}  // namespace
}  // namespace ctxfuzz::programs
