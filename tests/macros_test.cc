// `kernel --macro`, and a campaign over the combinations, on the toy kernel.
#include <gmock/gmock.h>

#include "tests/program.h"

namespace ctxfuzz {
namespace {

using testing::HasSubstr;
using testing::Not;

// As kernels do it: os.h finds the configuration beside itself, and that has no #ifndef.
constexpr char kUserHeader[] =
    "#define FAST_WAKE 0\r\n#define SLICES 1 /* on */\r\n#define TRACE\r\n";
constexpr char kKernelHeader[] = R"(#include "os_config.h"
#ifndef SLICES
#define SLICES 2
#endif
#if FAST_WAKE && !defined(TRACE)
#define BUG_ISR
#endif
#if SLICES == 3
#error three slices are too many
#endif
#if SLICES == 4
#undef FAST_WAKE
#endif
#if 0
int unused[SPARE];
#endif
enum { kFastWake = SLICES == 4 ? 0 :
#ifdef FAST_WAKE
  FAST_WAKE +
#endif
  SLICES };
)";

class KernelMacros : public testing::Test {
 protected:
  KernelMacros() {
    scratch_.Write("my os/inc/os_config.h", kUserHeader);
    scratch_.Write("my os/inc/os.h", kKernelHeader);
    scratch_.Write("my os/toy.c",
                   "#include <os.h>\n" + Must(ReadFile(SourcePath("tests/data/toy/toy.c"))));
    scratch_.Write("my os/empty.c", "");
  }

  Invocation Fuzz(const Words& macros) {
    Words arguments = {"kernel",    "--api",    "my os/toy.c", "--source", "my os/empty.c", "-I",
                       "my os/inc", "--target", "cortex-m3",   "--cc",     kGccO2};
    Append(arguments, {"--runs=200", "--seed=1", "--jobs=1", "--no-straight-line", "--json"});
    for (const std::string& macro : macros) Append(arguments, {"--macro", macro});
    return Ctxfuzz(scratch_, arguments);
  }

  Invocation Night(const std::string& macros) {
    scratch_.Write("ctxfuzz.toml", R"(jobs = 1
[[kernel]]
api = "my os/toy.c"
sources = "my os/empty.c"
includes = "my os/inc"
targets = "cortex-m3"
compilers = "arm-none-eabi-gcc -O2"
options = "--no-straight-line"
[kernel.macros]
)" + macros);
    return Ctxfuzz(scratch_, {"run", "--runs=200", "--seed=1", "--json"});
  }

  static std::string Gaps(const Invocation& run) { return run.Json()["evidence"]["gaps"].dump(); }

  Scratch scratch_;
};

TEST_F(KernelMacros, AFindingNamesItsMacrosAndReplaysWithThemAnywhere) {
  const Invocation clean = Fuzz({"FAST_WAKE=1"});
  ASSERT_EQ(clean.status, 0) << clean.err;
  EXPECT_GT(clean.Json()["evidence"]["combinations"]["FAST_WAKE=1"], 0);
  EXPECT_THAT(Gaps(clean), Not(HasSubstr("FAST_WAKE")));

  const Invocation run = Fuzz({"TRACE=undefined", "FAST_WAKE=1"});
  ASSERT_EQ(run.status, 1) << run.err;
  const auto finding = run.Json()["findings"][0];
  EXPECT_EQ(finding["macros"], "FAST_WAKE=1 TRACE=undefined");
  EXPECT_EQ(Must(ReadFile(scratch_.path() / "my os/inc/os_config.h")), kUserHeader);

  std::filesystem::rename(scratch_.path() / finding["path"].get<std::string>(),
                          scratch_.path() / "moved");
  scratch_.Write("my os/inc/os.h", ReplaceAll(kKernelHeader, "BUG_ISR", "FIXED"));
  EXPECT_EQ(Ctxfuzz(scratch_, {"replay", "moved"}).status, 0);
  std::filesystem::remove_all(scratch_.path() / "my os");
  const Invocation replay = Ctxfuzz(scratch_, {"replay", "moved"});
  EXPECT_EQ(replay.status, 1) << replay.err;
  EXPECT_THAT(replay.out, HasSubstr("FAST_WAKE=1 TRACE=undefined"));
}

TEST_F(KernelMacros, ASettingThatDoesNothingIsNeverSilent) {
  const Invocation typo = Fuzz({"FAST_WAKES=1"});
  EXPECT_EQ(typo.status, 2);
  EXPECT_THAT(typo.err, HasSubstr("Did you mean 'FAST_WAKE'"));

  const Invocation undone = Fuzz({"FAST_WAKE=1", "SLICES=4"});
  EXPECT_EQ(undone.status, 3) << undone.err;
  EXPECT_THAT(Gaps(undone), HasSubstr("FAST_WAKE=1 does not take effect"));

  const std::string gaps = Gaps(Fuzz({"SPARE=4", "SLICES=undefined", "FAST_WAKE=0"}));
  EXPECT_THAT(gaps, HasSubstr("SPARE=4 changes none of the code"));
  EXPECT_THAT(gaps,
              HasSubstr("SLICES is left undefined, and the sources then give it the value 2"));
  EXPECT_THAT(gaps, Not(HasSubstr("FAST_WAKE=0 changes")));
}

TEST_F(KernelMacros, ACampaignFindsTheOneCombinationThatFails) {
  const Invocation night = Night("FAST_WAKE = [0, 1]\nTRACE = [\"\", \"undefined\"]\n");
  ASSERT_EQ(night.status, 1) << night.err;
  EXPECT_EQ(night.Json()["evidence"]["combinations"].size(), 4);
  const auto findings = night.Json()["findings"];
  ASSERT_FALSE(findings.empty());
  for (const auto& finding : findings) EXPECT_EQ(finding["macros"], "FAST_WAKE=1 TRACE=undefined");
}

TEST_F(KernelMacros, ACampaignSkipsWhatDoesNotBuildButMustCheckSomething) {
  const Invocation night = Night("SLICES = [3, 1]\n");
  EXPECT_EQ(night.status, 0) << night.out << night.err;
  EXPECT_THAT(Gaps(night), HasSubstr("three slices are too many"));
  EXPECT_THAT(Gaps(night), HasSubstr("checked 1 of 2 combinations"));
  EXPECT_EQ(Night("SLICES = 3\n").status, 3);
  const Invocation typo = Night("SLICE = [1, 2]\n");
  EXPECT_EQ(typo.status, 3);
  EXPECT_THAT(typo.out, HasSubstr("tests or uses the macro SLICE"));
  EXPECT_THAT(Night("SLICES = [true]\n").err, HasSubstr("ctxfuzz.toml:10: SLICES"));
}

}  // namespace
}  // namespace ctxfuzz
