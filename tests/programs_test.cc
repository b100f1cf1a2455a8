#include <gmock/gmock.h>

#include "tests/program.h"

namespace ctxfuzz {
namespace {

using testing::HasSubstr;

const std::string kMiscompiler = QuoteWords({SourcePath("tests/data/compilers/miscompile")});

size_t LinesOf(const Path& path) { return SplitLines(Must(ReadFile(path))).size(); }

TEST(Programs, CsmithRaisesNoFalseAlarm) {
  const Invocation run = Ctxfuzz({}, {"programs", "--generator", "csmith", "--runs", "4",
                                      "--builds", "3", "--seed", "2", "--json"});
  EXPECT_EQ(run.status, 0) << run.out << run.err;
  EXPECT_GE(run.Json()["stats"]["builds"], 6);
}

TEST(Programs, TheVoteNamesTheOddOneOut) {
  const Invocation run = Ctxfuzz({},
                                 {"programs", "--generator", "csmith", "--runs", "2", "--seed", "2",
                                  "--json", "--cc", kGcc + " -O1", "--cc", kMiscompiler + " -O1"},
                                 {"MISCOMPILE=s/lsr #8/lsr #7/"});
  ASSERT_EQ(run.Json()["findings"].size(), 1U) << run.out << run.err;
  EXPECT_EQ(run.Json()["findings"][0]["compilers"], Words{kMiscompiler + " -O1"});
}

TEST(Programs, ABugThatAQuickBuildShowsIsFoundInTheWholeProgram) {
  const Invocation run = Ctxfuzz({},
                                 {"programs", "--generator", "csmith", "--runs", "3", "--seed", "2",
                                  "--json", "--cc", kGcc + " -O1", "--cc", kMiscompiler + " -O1"},
                                 {"MISCOMPILE=/^main:/a udf #0"});
  EXPECT_EQ(run.Json()["stats"]["duplicates"], 2) << "only the third program gets a quick build";
}

TEST(Programs, AWrongValueIsStoredWithTheInstructionsThatDiffer) {
  const Scratch scratch;
  const Invocation run = Ctxfuzz(scratch,
                                 {"programs", "--generator", "frames", "--runs", "1", "--seed", "2",
                                  "--target", "cortex-m3", "--json", "--cc", kMiscompiler + " -O1"},
                                 {R"(MISCOMPILE=s/\brev\b/mov/)"});
  ASSERT_EQ(run.status, 1) << run.out << run.err;
  const Path folder = scratch.path() / run.Json()["findings"][0]["path"].get<std::string>();
  const auto comparison = nlohmann::json::parse(Must(ReadFile(folder / "comparison.json")));
  const std::string expected = Split(comparison["expected"].get<std::string>(), ' ').back();
  EXPECT_THAT(comparison["sources"].dump(), HasSubstr("!= " + expected + ";"));
  EXPECT_THAT(comparison["actual"].get<std::string>(),
              testing::AllOf(HasSubstr("returns 0x"), testing::Not(HasSubstr(expected))));
  EXPECT_EQ(comparison["instruction"], "");
  for (const auto& [index, mnemonic] : {std::pair(0, " mov "), std::pair(1, " rev ")}) {
    const auto& listing = comparison["listings"][index];
    ASSERT_EQ(listing["differing"].size(), 1U) << listing;
    EXPECT_THAT(listing["lines"][listing["differing"][0].get<size_t>() - 1].get<std::string>(),
                HasSubstr(mnemonic));
  }
}

TEST(Programs, FramesFindsAPlantedBugAndCutsItDown) {
  const Scratch scratch;
  const Words environment = {"MISCOMPILE=s/mov r4, sp/mov r6, sp/"};
  const Words search = {"programs", "--generator", "frames", "--runs", "1",
                        "--seed",   "2",           "--json", "--cc",   kMiscompiler + " -O1"};
  EXPECT_EQ(Ctxfuzz(scratch, search, {"MISCOMPILE="}).status, 0);
  const Invocation run = Ctxfuzz(scratch, search, environment);
  ASSERT_EQ(run.status, 1) << run.out << run.err;
  const std::string path = run.Json()["findings"][0]["path"];
  const Invocation reduced = Ctxfuzz(scratch, {"reduce", path, "--json"}, environment);
  ASSERT_EQ(reduced.status, 1) << reduced.err;
  const Path source = scratch.path() / reduced.Json()["findings"][0]["reduced"].get<std::string>();
  EXPECT_LT(LinesOf(source), 25U);
  EXPECT_THAT(Must(ReadFile(source)), HasSubstr("mov r4, sp"));

  const Scratch elsewhere;
  const Path subfolder = scratch.path() / path / "guest/runtime";
  std::filesystem::remove_all(subfolder);
  std::filesystem::create_directory_symlink(elsewhere.path(), subfolder);
  const Invocation linked = Ctxfuzz(scratch, {"reduce", path}, environment);
  EXPECT_EQ(linked.status, 2);
  EXPECT_THAT(linked.err, HasSubstr("is a symbolic link"));
  EXPECT_TRUE(std::filesystem::is_empty(elsewhere.path()));
}

TEST(Programs, FramesRunsACortexM55OnQemu) {
  const Scratch scratch;
  const Words search = {"programs", "--target", "cortex-m55", "--runs", "1",
                        "--seed",   "1",        "--json",     "--cc",   kMiscompiler + " -O1"};
  const Invocation right = Ctxfuzz(scratch, search, {"MISCOMPILE="});
  EXPECT_EQ(right.status, 0) << right.out << right.err;
  EXPECT_EQ(right.Json()["stats"]["functions"], 60);

  const Invocation hang = Ctxfuzz(scratch, search, {"MISCOMPILE=/^f[0-9]+:/a b ."});
  ASSERT_EQ(hang.status, 1) << hang.out << hang.err;
  const nlohmann::json finding = hang.Json()["findings"][0];
  EXPECT_THAT(finding["title"], HasSubstr("does not end"));
  EXPECT_EQ(Ctxfuzz(scratch, {"replay", finding["path"]}, {"MISCOMPILE="}).status, 0);

  const Invocation refused =
      Ctxfuzz(scratch, {"programs", "--generator", "csmith", "--target", "cortex-m55"});
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, HasSubstr("--generator frames"));
}

TEST(Programs, OneSeedGivesTheSameResultWithAnyNumberOfJobs) {
  const auto result = [](const char* jobs) {
    nlohmann::json json = Ctxfuzz({},
                                  {"programs", "--generator", "frames", "--runs", "2", "--seed",
                                   "2", "--json", "--jobs", jobs, "--cc", kMiscompiler + " -O1"},
                                  {"MISCOMPILE=s/mov r4, sp/mov r6, sp/"})
                              .Json();
    json["stats"].erase("cpu_seconds");
    json["stats"].erase("child_cpu_seconds");
    return json;
  };
  const nlohmann::json first = result("1");
  EXPECT_FALSE(first["findings"].empty());
  EXPECT_EQ(first, result("2"));
}

TEST(Programs, GiveTheSameChecksumAsTasks) {
  const Invocation run =
      Ctxfuzz({}, {"programs", "--generator", "tasks", "--runs", "4", "--seed", "1", "--json",
                   "--target", "cortex-m4f,cortex-a9", "--cc", kGcc + " -O1"});
  EXPECT_EQ(run.status, 0) << run.out << run.err;
  EXPECT_GT(run.Json()["stats"]["switches"], 1000);
}

TEST(Programs, AsTasksTheyCatchAPortThatLosesARegister) {
  const Scratch scratch;
  const std::string right = Must(ReadFile(SourcePath("corpus/ports/stack-frame.S")));
  const std::string port = scratch.Write("port.S", ReplaceAll(right, "r4-r11", "r3-r6, r8-r11"));
  const Invocation run = Ctxfuzz(scratch, {"programs", "--port", port, "--runs", "2", "--seed", "1",
                                           "--json", "--cc", kGcc + " -O1"});
  ASSERT_EQ(run.status, 1) << run.out << run.err;
  const std::string path = run.Json()["findings"][0]["path"];
  EXPECT_EQ(Ctxfuzz(scratch, {"replay", path}).status, 1);
  scratch.Write("port.S", right);
  EXPECT_EQ(Ctxfuzz(scratch, {"replay", path}).status, 0);
}

TEST(Reduce, CutsAUsersProgramDownAndKeepsItWellDefined) {
  const Scratch scratch;
  const Words environment = {"MISCOMPILE=s/sxtb/uxtb/"};
  const std::string source =
      scratch.Write("bug.c",
                    "volatile signed char c = -1;\nint unused[4];\n"
                    "int main(void) {\n  unused[1] = 2;\n  return c != -1;\n}\n");
  const Invocation found =
      Ctxfuzz(scratch, {"check", source, "--json", "--cc", kMiscompiler + " -O1 -fno-tree-vrp"},
              environment);
  ASSERT_EQ(found.status, 1) << found.out << found.err;
  const Invocation run =
      Ctxfuzz(scratch, {"reduce", found.Json()["findings"][0]["path"], "--time", "8s", "--json"},
              environment);
  ASSERT_EQ(run.status, 1) << run.err;
  const nlohmann::json finding = run.Json()["findings"][0];
  EXPECT_THAT(finding["flags"], Not(HasSubstr("vrp")));
  EXPECT_LT(Must(ReadFile(scratch.path() / finding["reduced"].get<std::string>())).size(),
            Must(ReadFile(source)).size());
}

TEST(Doctor, SaysWhatIsMissingAndHowToGetIt) {
  EXPECT_EQ(Ctxfuzz({}, {"doctor", "--json"}).Json()["ready"], true);
  const Invocation run = Ctxfuzz({}, {"doctor"}, {"PATH=/nonexistent"});
  EXPECT_EQ(run.status, 2);
  EXPECT_THAT(run.err, HasSubstr("apt install gcc-arm-none-eabi"));
}

}  // namespace
}  // namespace ctxfuzz
