#include "toolchain/matrix.h"

#include <gmock/gmock.h>

#include "tests/support.h"

namespace ctxfuzz {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

const std::vector<Compiler> kCompilers = {
    {.name = "gcc", .major = 11},
    {.name = "clang", .family = Family::kClang, .major = 19, .lld = "ld.lld"},
    {.name = "bare", .family = Family::kClang, .major = 14}};

TEST(Matrix, HasOnlyWhatEachCompilerAndCoreSupport) {
  const Words labels = Labels(FullMatrix(*Must(FindTarget("cortex-m3")), kCompilers));
  EXPECT_EQ(labels.size(), 5U * 2 + 6 * 2 + 6);
  EXPECT_EQ(labels[0], "gcc -O2");
  EXPECT_THAT(labels, Not(Contains("gcc -Oz")));
  EXPECT_THAT(labels, Not(Contains("bare -O2 -flto")));
}

TEST(Matrix, AnAxisThatIsOffAddsNoFlag) {
  EXPECT_THAT(
      Labels(FullMatrix(*Must(FindTarget("cortex-a9")), kCompilers, {false, false, false, false})),
      ElementsAre("gcc", "clang", "bare"));
}

TEST(Matrix, ASmallSampleHasEveryValueOfEveryAxis) {
  const Target& target = *Must(FindTarget("cortex-a9"));
  for (uint64_t seed = 0; seed < 20; ++seed) {
    const Words labels = Labels(SampleMatrix(target, kCompilers, {}, 8, seed));
    EXPECT_EQ(labels, Labels(SampleMatrix(target, kCompilers, {}, 8, seed)));
    for (const char* value : {"gcc", "clang", "bare", "-O0", "-O1", "-O2", "-O3", "-Os", "-Oz",
                              "-flto", "-mthumb", "=softfp ", "=soft "}) {
      EXPECT_THAT(Join(labels, " ") + " ", HasSubstr(value)) << seed;
    }
  }
}

TEST(Config, KeepsTheUsersSpellingAndTakesWrappers) {
  const Config config = Must(ParseConfig("env  arm-none-eabi-gcc -O2 '-DA=b c'"));
  EXPECT_EQ(config.label, "env  arm-none-eabi-gcc -O2 '-DA=b c'");
  EXPECT_THAT(config.flags, ElementsAre("-O2", "-DA=b c"));
  EXPECT_EQ(config.compiler.family, Family::kGcc);
}

TEST(Config, ErrorsNameTheCauseAndTheCure) {
  EXPECT_THAT(ErrorOf(ParseConfig("clang-99 -O2")), HasSubstr("apt install clang-99"));
  EXPECT_THAT(ErrorOf(ParseConfig("-O2")), HasSubstr("names no compiler"));
  EXPECT_THAT(ErrorOf(ParseConfig("true")), HasSubstr("does not answer as GCC, Clang or CompCert"));
}

}  // namespace
}  // namespace ctxfuzz
