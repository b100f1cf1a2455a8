#include "oracle/programs/compare_builds.h"

#include <gmock/gmock.h>

#include "oracle/programs/test_builds.h"

namespace ctxfuzz::programs {
namespace {

const ProgramTraits kUsersProgram = {.instructions = 1000};

TEST(CompareBuilds, BuildsThatAgreeAreNotDisputed) {
  const std::vector builds = {Exits("gcc -O2", 0, "1"), Exits("clang -O2", 0, "1")};
  EXPECT_THAT(FailingOrDiffering(kUsersProgram, builds), testing::IsEmpty());
  EXPECT_THAT(CompareBuilds(kUsersProgram, builds).wrong, testing::IsEmpty());
}

TEST(CompareBuilds, TheOutvotedBuildIsWrongAndTheControlIsUnoptimised) {
  const std::vector builds = {Exits("gcc -O2", 0, "2"), Exits("clang -O2", 0, "1"),
                              Exits("gcc -O0", 0, "1")};
  EXPECT_THAT(FailingOrDiffering(kUsersProgram, builds), testing::Contains(0));
  const Comparison comparison = CompareBuilds(kUsersProgram, builds);
  EXPECT_THAT(comparison.wrong, testing::ElementsAre(0));
  EXPECT_EQ(comparison.control, 2);
}

TEST(CompareBuilds, AProgramThatAlwaysFailsHasNoControl) {
  const Comparison comparison = CompareBuilds(kUsersProgram, {Faults("gcc"), Faults("clang")});
  EXPECT_FALSE(comparison.control);
  EXPECT_THAT(comparison.doubt, testing::HasSubstr("at a.c:3"));
}

TEST(CompareBuilds, AHangCountsOnlyBesideAMuchShorterUnoptimisedRun) {
  std::vector builds = {Hangs("gcc -O2"), Exits("gcc -O0", 0)};
  EXPECT_THAT(CompareBuilds(kUsersProgram, builds).wrong, testing::ElementsAre(0));
  builds[1].run.instructions = 500;
  EXPECT_THAT(CompareBuilds(kUsersProgram, builds).wrong, testing::IsEmpty());
}

TEST(CompareBuilds, ARefusedRequestIsAFailureOnlyInAGeneratedProgram) {
  std::vector builds = {Faults("gcc -O2"), Exits("gcc -O0", 0)};
  builds[0].run.refused = "SYS_OPEN";
  EXPECT_THAT(CompareBuilds(kUsersProgram, builds).wrong, testing::IsEmpty());
  EXPECT_THAT(WhyUnchecked(kUsersProgram, builds[0], true), testing::HasSubstr("SYS_OPEN"));
  EXPECT_THAT(CompareBuilds({.generator = "frames"}, builds).wrong, testing::ElementsAre(0));
  EXPECT_EQ(WhyUnchecked({.generator = "frames"}, builds[0], true), "");
}

}  // namespace
}  // namespace ctxfuzz::programs
