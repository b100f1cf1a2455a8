// CompCert is never installed by the project, so a script stands in. It has CompCert's driver, as
// far as ctxfuzz uses it, and GCC behind that.
#include <gmock/gmock.h>

#include "tests/program.h"

namespace ctxfuzz {
namespace {

using testing::HasSubstr;

class CompCert : public testing::Test {
 protected:
  CompCert() {
    scratch_.WriteScript("bin/ccomp", R"(#!/bin/bash
[[ $1 == --version ]] && echo "The CompCert C verified compiler, version 3.13" && exit
passed=()
while (($#)); do
  case $1 in
    -fall | -fno-fpu | -Werror=unknown-attributes | -mthumb) ;;
    -Xpreprocessor) shift && passed+=("$1") ;;
    -dM | -f* | -m* | -x) echo "ccomp: error: Unknown option \`$1'" >&2 && exit 2 ;;
    *) passed+=("$1") ;;
  esac
  shift
done
exec arm-none-eabi-gcc -mcpu=cortex-m3 -mthumb -fno-short-enums -DSTAND_IN "${passed[@]}"
)");
  }

  Invocation Run(const Words& arguments) {
    return Ctxfuzz(scratch_, arguments,
                   {fmt::format("PATH={}/bin:{}", scratch_.path().string(), getenv("PATH"))});
  }

  Scratch scratch_;
};

TEST_F(CompCert, IsFoundAndBuildsTheReferenceKernel) {
  EXPECT_THAT(Run({"doctor"}).out, testing::ContainsRegex("found +ccomp +3.13"));
  const Invocation run = Run({"bench", "--target", "cortex-m3,cortex-m0", "--cc", "ccomp -O2",
                              "--scenario", "mutex-hand-off", "--json"});
  // The build for cortex-m0 was asked for, and cannot be made.
  ASSERT_EQ(run.status, 3) << run.out << run.err;
  EXPECT_GT(run.Json()["benchmarks"][0]["instructions"], 100);
  EXPECT_THAT(run.out, HasSubstr("CompCert does not generate code for cortex-m0"));
}

TEST_F(CompCert, OutvotesAMajority) {
  scratch_.Write("p.c", R"(#include <stdio.h>
#if defined STAND_IN || defined __clang__
#define ANSWER 1
#else
#define ANSWER 2
#endif
int main(void) { printf("%d\n", ANSWER); }
)");
  const Words check = {"check",
                       "p.c",
                       "--target",
                       "cortex-m3",
                       "--json",
                       "--cc",
                       "ccomp -O2",
                       "--cc",
                       "arm-none-eabi-gcc -O2",
                       "--cc",
                       "arm-none-eabi-gcc -O0"};
  const Invocation run = Run(check);
  ASSERT_EQ(run.status, 1) << run.out << run.err;
  const auto findings = run.Json()["findings"];
  for (const auto& finding : findings) {
    for (const auto& compiler : finding["compilers"]) EXPECT_NE(compiler, "ccomp -O2");
  }
}

}  // namespace
}  // namespace ctxfuzz
