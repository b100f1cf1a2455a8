// --compiler and --against, suites, and a firmware's own flags.
#include <gmock/gmock.h>

#include "tests/browser.h"
#include "tests/program.h"

namespace ctxfuzz {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

// A GCC whose assembly `sed` edits when its flags match `flags`.
std::string FaultyGcc(const Scratch& scratch, const std::string& name, const std::string& sed,
                      const std::string& flags = "*") {
  return scratch.WriteScript(
      name, fmt::format("#!/bin/sh\nMISCOMPILE=\ncase \"$*\" in {}) MISCOMPILE={};; esac\nexport "
                        "MISCOMPILE\nexec {} \"$@\"\n",
                        flags, QuoteWords({sed}),
                        QuoteWords({SourcePath("tests/data/compilers/miscompile")})));
}

std::string Returning(int number, const std::string& directives = "") {
  return fmt::format(
      "{}\n__attribute__((noipa)) int f(void) {{ return {}; }}\nvolatile int want = {};\nint "
      "main(void) {{ return f() != want; }}\n",
      directives, number, number);
}

std::map<std::string, std::string> OutcomesOf(const Invocation& run) {
  std::map<std::string, std::string> outcomes;
  const nlohmann::json tests = run.Json()["tests"];
  for (const auto& test : tests) outcomes[test["name"]] = test["outcome"];
  return outcomes;
}

TEST(Qualify, ThePageHasRegressionsThenSharedAndFixedFailures) {
  const Scratch scratch;
  const std::string newer = FaultyGcc(scratch, "new gcc", "s/#10[12]/#9/", "*-O2*");
  const std::string older = FaultyGcc(scratch, "old gcc", "s/#10[23]/#9/", "*-O2*");
  for (const int number : {101, 102, 103, 104})
    scratch.Write(fmt::format("suite/<b>{}.c", number), Returning(number));
  const Invocation run =
      Ctxfuzz(scratch, {"check", "suite", "--compiler", newer, "--against", older, "--json"});
  ASSERT_EQ(run.status, 1) << run.out << run.err;
  const nlohmann::json json = run.Json();
  for (const char* list : {"findings", "shared", "fixed"})
    ASSERT_EQ(json[list].size(), 1U) << list << run.out;
  EXPECT_EQ(json["findings"][0]["compilers"], Words{QuoteWords({newer, "-O2"})});
  EXPECT_EQ(json["findings"][0]["standing"], "regression");
  EXPECT_THAT(json["findings"][0]["workarounds"].get<std::string>(), Not(HasSubstr("-O2")));
  EXPECT_EQ(json["fixed"][0]["compilers"], Words{QuoteWords({older, "-O2"})});
  EXPECT_EQ(Ctxfuzz(scratch, {"replay", json["findings"][0]["path"]}).status, 1);
  EXPECT_EQ(Ctxfuzz(scratch, {"replay", json["shared"][0]["path"]}).status, 1);

  if (!HasChromium()) GTEST_SKIP() << "Chromium is not installed";
  PageFacts facts = InspectPage(Must(ReadFile(scratch.path() / "out/qualification.html")),
                                {{"h2", {}},
                                 {"#regressions .card > dl", {}},
                                 {"#shared .card > dl", {}},
                                 {"#fixed .card > dl", {}}});
  EXPECT_THAT(facts["faults"], IsEmpty());
  EXPECT_THAT(facts["h2"], ElementsAre("Regressions 1", "Shared failures 1", "Fixed 1",
                                       "What was tested", "What was not tested"));
  EXPECT_THAT(facts["#regressions .card > dl"],
              ElementsAre(testing::AllOf(HasSubstr("<b>101.c"), HasSubstr("avoid"))));
  EXPECT_THAT(facts["#shared .card > dl"], ElementsAre(HasSubstr("102.c")));
  EXPECT_THAT(facts["#fixed .card > dl"], ElementsAre(HasSubstr("103.c")));
}

TEST(Qualify, ASharedFailureIsNoFindingButANewLevelOfItIs) {
  const Scratch scratch;
  const std::string older = FaultyGcc(scratch, "old", "s/#101/#9/", "*-O1*");
  const std::string newer = FaultyGcc(scratch, "new", "s/#101/#9/", "*-O[12]*");
  Words arguments = {
      "check",       scratch.Write("a.c", Returning(101)), "--against", older, "--json", "--cc",
      newer + " -O1"};
  EXPECT_EQ(Ctxfuzz(scratch, arguments).status, 0);
  Append(arguments, {"--cc", newer + " -O2"});
  const nlohmann::json json = Ctxfuzz(scratch, arguments).Json();
  EXPECT_EQ(json["findings"][0]["compilers"], Words{newer + " -O2"});
  EXPECT_EQ(json["shared"][0]["compilers"], Words{newer + " -O1"});
}

TEST(Qualify, ANamedCompilerThatBuildsNothingIsNeverClean) {
  const Scratch scratch;
  const std::string broken =
      scratch.WriteScript("broken",
                          "#!/bin/sh\ncase \"$*\" in *a.c*) echo 'error: no licence' >&2; exit 1;; "
                          "esac\nexec arm-none-eabi-gcc \"$@\"\n");
  const std::string file = scratch.Write("a.c", Returning(1));
  const Invocation run = Ctxfuzz(scratch, {"check", file, "--compiler", broken, "--cc", kGccO2});
  EXPECT_EQ(run.status, 3) << run.out << run.err;
  EXPECT_THAT(run.out, HasSubstr("no licence"));
  EXPECT_THAT(Ctxfuzz(scratch, {"check", file, "--compiler", kGccO2}).err,
              HasSubstr("without flags"));
  EXPECT_THAT(Ctxfuzz(scratch, {"check", file, "--against", "/no/such/cc"}).err,
              HasSubstr("not found"));
}

TEST(Qualify, OnlyTheNamedCompilerBuildsAKernel) {
  const Invocation run =
      Ctxfuzz({}, {"switch", "--compiler", "clang-14", "--builds", "2", "--runs", "20", "--json"});
  ASSERT_EQ(run.status, 0) << run.out << run.err;
  const nlohmann::json checked = run.Json()["checked"];
  EXPECT_EQ(checked.size(), 2U);
  for (const auto& build : checked)
    EXPECT_THAT(build["compiler"].get<std::string>(), testing::StartsWith("clang-14 "));
}

const std::string kBreaksSwaps = R"(s/\brev\b/mov/)";

TEST(Qualify, GeneratedProgramsAreSortedLikewise) {
  const Scratch scratch;
  const std::string newer = FaultyGcc(scratch, "new", kBreaksSwaps);
  const auto against = [&](const std::string& baseline) {
    return Ctxfuzz(scratch,
                   {"programs", "--generator", "frames", "--runs", "1", "--seed", "2", "--target",
                    "cortex-m3", "--json", "--cc", newer + " -O1", "--against", baseline})
        .Json();
  };
  const nlohmann::json regressed = against(kGcc);
  ASSERT_THAT(regressed["findings"], Not(IsEmpty())) << regressed;
  EXPECT_EQ(regressed["findings"][0]["standing"], "regression");
  const nlohmann::json shared = against(FaultyGcc(scratch, "old", kBreaksSwaps));
  EXPECT_THAT(shared["findings"], IsEmpty());
  EXPECT_THAT(shared["shared"], Not(IsEmpty()));
}

TEST(Qualify, ACampaignKeepsThePageThroughReportAndMerge) {
  const Scratch scratch;
  FaultyGcc(scratch, "new", kBreaksSwaps);
  FaultyGcc(scratch, "old", kBreaksSwaps);
  scratch.Write("ctxfuzz.toml",
                "compilers = [\"./new -O1\"]\nagainst = \"./old\"\ntargets = "
                "[\"cortex-m3\"]\n[[programs]]\ngenerator = \"frames\"\n");
  const Invocation run = Ctxfuzz(scratch, {"run", "--runs", "3", "--seed", "1"});
  EXPECT_THAT(run.out, HasSubstr("page: out/qualification.html")) << run.err;
  EXPECT_EQ(Ctxfuzz(scratch, {"merge", "out", "--out", "all"}).status, 0);
  const std::string page = Must(ReadFile(scratch.path() / "all/qualification.html"));
  EXPECT_THAT(page,
              testing::AllOf(HasSubstr("./old -O1 fails too"), HasSubstr("all/shared/findings/")));
}

TEST(Suite, FollowsDirectivesAndKnownFailures) {
  const Scratch scratch;
  const std::string faulty = FaultyGcc(scratch, "cc", "s/#101/#9/") + " -O1";
  scratch.Write("suite/passes.c", Returning(1, "/* { dg-require-effective-target int32plus } */"));
  scratch.Write("suite/fails.c", Returning(101));
  scratch.Write("suite/sub dir/known.c", Returning(101, "// known"));
  scratch.Write("suite/xfail.c",
                Returning(101, "/* { dg-xfail-run-if \"\" { arm*-*-* } { \"-O1\" } } */"));
  scratch.Write("suite/xpass.c", Returning(1, "/* { dg-do run { xfail *-*-* } } */"));
  scratch.Write("suite/x86.c", "/* { dg-do run { target { i?86-*-* && lp64 } } } */ not C");
  scratch.Write("suite/skipped.c",
                "/* { dg-skip-if \"\" { *-*-* } { \"-O1\" } { \"\" } } */ not C");
  scratch.Write(
      "suite/two.cc",
      "// { dg-additional-sources \"help.cc\" }\nint help(); int main() { return help(); }");
  scratch.Write("suite/help.cc", "int help() { return 0; }");
  scratch.Write("suite/broken.c", "not C");
  scratch.Write("known.txt",
                "\xef\xbb\xbf# why\r\n\r\n\"sub dir/known.c\" -O1  # a bug\r\ngone.c\r\n");
  const Words arguments = {"check",     "suite", "--cc", faulty, "--known-failures",
                           "known.txt", "--json"};
  const Invocation run = Ctxfuzz(scratch, arguments);
  ASSERT_EQ(run.status, 1) << run.out << run.err;
  const std::map<std::string, std::string> outcomes = {
      {"passes.c", "PASS"},         {"fails.c", "FAIL"},  {"sub dir/known.c", "XFAIL"},
      {"xfail.c", "XFAIL"},         {"xpass.c", "XPASS"}, {"x86.c", "UNSUPPORTED"},
      {"skipped.c", "UNSUPPORTED"}, {"two.cc", "PASS"},   {"help.cc", "PASS"},
      {"broken.c", "UNRESOLVED"}};
  EXPECT_EQ(OutcomesOf(run), outcomes);
  EXPECT_EQ(run.Json()["findings"].size(), 1U);
  EXPECT_THAT(run.Json()["notes"].dump(), HasSubstr("gone.c"));
  EXPECT_THAT(Must(ReadFile(scratch.path() / "out/junit.xml")),
              HasSubstr(R"(tests="10" failures="1" errors="1" skipped="4")"));

  scratch.Write("known.txt", "known.c\nfails.c\n");
  EXPECT_EQ(Ctxfuzz(scratch, arguments).status, 3);
  scratch.Write("known.txt", "known.c\nfails.c\nbroken.c\n");
  EXPECT_EQ(Ctxfuzz(scratch, arguments).status, 0);
}

TEST(Suite, InWhichNothingRanIsNotClean) {
  const Scratch scratch;
  scratch.Write(
      "suite/a.c",
      "/* { dg-require-effective-target never_heard_of } */ int main(void) { return 0; }");
  const Invocation run = Ctxfuzz(scratch, {"check", "suite", "--cc", kGccO2, "--json"});
  EXPECT_EQ(run.status, 3);
  EXPECT_THAT(run.out, HasSubstr("never_heard_of is not known"));
  scratch.Write("empty/readme.txt", "");
  EXPECT_THAT(Ctxfuzz(scratch, {"check", "empty"}).err, HasSubstr("has no file in C"));
}

TEST(Generators, LoopsAndClassesFindAPlantedBugAndCutItDown) {
  for (const auto& [generator, sed] : {std::pair("loops", "s/\\bldrsh\\b/ldrh/"),
                                       {"classes", "/^_ZThn/,/\\.size/s/\\bsubs?\\b/add/"}}) {
    const Scratch scratch;
    const std::string faulty = FaultyGcc(scratch, "cc", sed) + " -O1";
    const Invocation run = Ctxfuzz(scratch, {"programs", "--generator", generator, "--runs", "1",
                                             "--seed", "3", "--json", "--cc", faulty});
    ASSERT_EQ(run.status, 1) << run.out << run.err;
    const nlohmann::json finding = run.Json()["findings"][0];
    const Path sources = scratch.path() / finding["path"].get<std::string>() / "sources";
    EXPECT_LT(SplitLines(Must(ReadFile(*std::filesystem::directory_iterator(sources)))).size(),
              70U);
    EXPECT_EQ(Ctxfuzz(scratch, {"replay", finding["path"]}).status, 1);
    EXPECT_EQ(Ctxfuzz(scratch, {"replay", finding["path"], "--cc", kGccO2}).status, 0);
  }
}

TEST(Generators, MutantsOfAFunctionWithoutMainAreRunAndScreened) {
  const Scratch scratch;
  scratch.Write("kernel/bits.c",
                "unsigned swap(unsigned x, int y) {\n  unsigned z = x + y;\n  return "
                "__builtin_bswap32(z ^ 5);\n}\n");
  const auto mutate = [&](const std::string& cc) {
    return Ctxfuzz(scratch, {"programs", "--generator", "mutants", "--mutate", "kernel", "--runs",
                             "3", "--seed", "1", "--cc", cc});
  };
  EXPECT_THAT(mutate(kGccO2).out, HasSubstr("clean: 3 programs"));
  EXPECT_THAT(mutate(FaultyGcc(scratch, "cc", kBreaksSwaps) + " -O1").out, HasSubstr("mutant"));
  EXPECT_THAT(Ctxfuzz(scratch, {"programs", "--generator", "mutants"}).err, HasSubstr("--mutate"));
}

TEST(Qualify, ProgramsUseJustAFirmwaresCompilerAndFlags) {
  const Scratch scratch;
  const std::string gcc =
      FaultyGcc(scratch, "bin/arm-none-eabi-gcc-99", kBreaksSwaps, "*-fno-builtin*");
  scratch.Write("app.c", "int f(int x) { return x + 1; }\n");
  const nlohmann::json database = {{{"directory", scratch.path()},
                                    {"file", "app.c"},
                                    {"arguments",
                                     {gcc, "-mcpu=cortex-m3", "-mthumb", "-O2", "-fno-builtin",
                                      "-fno-common", "-Wall", "-DX=1", "-c", "app.c"}}}};
  scratch.Write("compile_commands.json", database.dump());
  const Invocation run = Ctxfuzz(scratch, {"programs", "--compile-commands", ".", "--generator",
                                           "frames", "--runs", "3", "--seed", "2", "--json"});
  ASSERT_EQ(run.status, 1) << run.out << run.err;
  const nlohmann::json json = run.Json();
  ASSERT_EQ(json["checked"].size(), 1U);
  EXPECT_EQ(json["checked"][0]["compiler"],
            gcc + " -mcpu=cortex-m3 -mthumb -O2 -fno-builtin -fno-common");
  EXPECT_EQ(json["findings"][0]["flags"], "-O2 -fno-builtin");
  EXPECT_THAT(json["findings"][0]["details"].dump(), HasSubstr("meet it"));
}

}  // namespace
}  // namespace ctxfuzz
