// Shrinking, causes, signatures and mutes, mostly on the toy kernel.
#include <gmock/gmock.h>

#include <set>

#include "tests/program.h"

namespace ctxfuzz {
namespace {

using testing::HasSubstr;
using testing::Not;

// Release 0.1 gave this one to BUG_PICK and BUG_ISR alike.
constexpr char kWrongTask[] = "schedule-wrong-task-f53dfb";

class Causes : public testing::Test {
 protected:
  Causes() { scratch_.Write("toy.c", source_); }

  Invocation Toy(const Words& bugs, Words more) {
    Words arguments = {
        "kernel",   "--api",     "toy.c",  "--source", SourcePath("tests/data/toy/empty.c"),
        "--target", "cortex-m3", "--jobs", "1",        "--no-straight-line",
        "--json"};
    for (const std::string& bug : bugs) arguments.push_back("-D" + bug);
    if (!HasWord(more, "--cc")) Append(more, {"--cc", kGccO2});
    Append(arguments, more);
    return Ctxfuzz(scratch_, arguments);
  }
  static Words SequenceFor(const std::string& bug) {
    return {"--sequence", SourcePath("tests/data/toy/sequences/" + bug + ".txt")};
  }
  nlohmann::json Find(const std::string& bug, const std::string& cc = kGccO2) {
    Words more = SequenceFor(bug);
    Append(more, {"--cc", cc});
    const Invocation run = Toy({bug}, more);
    EXPECT_EQ(run.status, 1) << bug << run.err;
    return run.Json()["findings"][0];
  }
  std::string LineOf(const nlohmann::json& cause) const {
    return SplitLines(source_).at(cause["line"].get<size_t>() - 1);
  }

  const std::string source_ = Must(ReadFile(SourcePath("tests/data/toy/toy.c")));
  Scratch scratch_;
};

TEST_F(Causes, EachFaultHasItsFunctionAndASignatureOfItsOwnInEveryBuild) {
  const std::map<std::string, std::string> functions = {{"BUG_PICK", "pick"},
                                                        {"BUG_ISR", "cf_give_from_isr"},
                                                        {"BUG_WINDOW", "cf_take"},
                                                        {"BUG_DEEP", "cf_give_from_isr"},
                                                        {"BUG_NARROW", "cf_give_from_isr"}};
  std::set<std::string> signatures;
  for (const auto& [bug, function] : functions) {
    const auto finding = Find(bug);
    EXPECT_EQ(finding["causes"][0]["function"], function) << bug;
    EXPECT_EQ(finding["causes"][0]["file"], "toy.c");
    signatures.insert(finding["signature"].get<std::string>());
    EXPECT_EQ(Find(bug, kGcc + " -O0")["signature"], finding["signature"]) << bug;
  }
  EXPECT_EQ(signatures.size(), functions.size());
}

TEST_F(Causes, SequencesThatShowOneFaultInDifferentWaysGetOneSignature) {
  const std::map<std::string, Words> ways = {
      // The refinement sees one, and the tasks the other.
      {"boost-outlives-waiter",
       {"mutex_lock 0 0\ncreate 1 5\nmutex_lock 0 1\n  interrupt tick\n",
        "mutex_lock 0 0\ncreate 1 7\nmutex_lock 0 1\ndelay 1\n"}},
      // They go wrong in different calls.
      {"list-through-two-types", {"create 1 0\nswitch_to 1\nexit\n", "create 1 1\nsuspend 1\n"}}};
  for (const auto& [fault, sequences] : ways) {
    std::set<std::string> signatures;
    for (const std::string& sequence : sequences) {
      scratch_.Write("way.txt", sequence);
      const Invocation run = Ctxfuzz(
          scratch_, {"switch", "--fault", fault, "--sequence", "way.txt", "--jobs", "1", "--json"});
      ASSERT_EQ(run.status, 1) << sequence << run.err;
      signatures.insert(run.Json()["findings"][0]["signature"].get<std::string>());
    }
    EXPECT_EQ(signatures.size(), 1) << fault;
  }
}

TEST_F(Causes, AFindingDoesNotShrinkToAnotherFaultThatIsEasierToShow) {
  for (const char* bug : {"BUG_ISR", "BUG_DEEP"}) {
    const auto alone = Find(bug);
    const Path sequence = scratch_.path() / alone["path"].get<std::string>() / "sequence.txt";
    const auto both = Toy({bug, "BUG_PICK"}, {"--sequence", sequence}).Json();
    EXPECT_EQ(both["findings"][0]["signature"], alone["signature"]) << bug;
  }
}

TEST_F(Causes, ARaceHasItsWindowItsConflictAndTheShortestStory) {
  const auto finding = Find("BUG_WINDOW");
  EXPECT_THAT(LineOf(finding["causes"][0]), HasSubstr("seen = *(volatile uint32_t *)&count[s]"));
  for (const char* part : {"must land within", "in cf_take reads count", "from_isr writes count"}) {
    EXPECT_THAT(finding["details"].dump(), HasSubstr(part));
  }
  const Path folder = scratch_.path() / finding["path"].get<std::string>();
  const std::string sequence = Must(ReadFile(folder / "sequence.txt"));
  // A title, the format, five steps and an interrupt.
  EXPECT_EQ(SplitLines(sequence).size(), 8) << sequence;
  EXPECT_THAT(sequence, HasSubstr("create task=2"));
  EXPECT_THAT(Must(ReadFile(folder / "timeline.json")), HasSubstr("\"function\": \"cf_take\""));
}

TEST_F(Causes, TheTraceShowsAnInterruptLongBeforeTheFailure) {
  const Invocation replay = Ctxfuzz(scratch_, {"replay", Find("BUG_NARROW")["path"], "--trace"});
  EXPECT_THAT(replay.out, testing::ContainsRegex("-- interrupt: give semaphore 0, at toy.c"));
}

TEST_F(Causes, AnEditElsewhereKeepsASignatureAndTwoAssertionsHaveTwo) {
  const auto assert_that = [&](const std::string& above, const std::string& condition) {
    const std::string check = "if (!(" + condition + ")) cf_assertion_failed();";
    scratch_.Write("toy.c", above + ReplaceAll(source_, "ASSERT(ticks != 2);", check));
    return Toy({}, {"--runs", "2000", "--seed", "1"}).Json()["findings"][0]["signature"];
  };
  EXPECT_EQ(assert_that("", "ticks != 2"), assert_that("\n\nint more;\n", "ticks != 2"));
  EXPECT_NE(assert_that("", "ticks != 2"), assert_that("", "ticks != 3"));
}

TEST_F(Causes, MutingOneFaultLeavesTheOther) {
  for (const auto& [muted, other] : {std::pair("BUG_PICK", "BUG_ISR"), {"BUG_ISR", "BUG_PICK"}}) {
    const Words more = {"--runs", "2000", "--seed", "1", "--mute", Find(muted)["signature"]};
    const auto findings = Toy({muted, other}, more).Json()["findings"];
    ASSERT_EQ(findings.size(), 1) << muted;
    EXPECT_EQ(findings[0]["signature"], Find(other)["signature"]);
    EXPECT_EQ(Toy({muted}, more).Json()["findings"].size(), 0) << muted;
  }
}

TEST_F(Causes, AMutedFaultDoesNotHideARaceThatCouldShrinkToIt) {
  const std::string muted = Find("BUG_ISR")["signature"];
  scratch_.Write("race.txt",
                 Must(ReadFile(scratch_.path() / Find("BUG_WINDOW")["path"].get<std::string>() /
                               "sequence.txt")));
  const Invocation run =
      Toy({"BUG_ISR", "BUG_WINDOW"}, {"--sequence", "race.txt", "--mute", muted});
  ASSERT_EQ(run.status, 1) << run.out;
  EXPECT_EQ(run.Json()["findings"][0]["causes"][0]["function"], "cf_take");
}

TEST_F(Causes, AReleasedSignatureMutesWhatItDidAndNamesItsSuccessor) {
  const std::string signature = Find("BUG_PICK")["signature"];
  for (Words more : {Words{"--runs", "300", "--seed", "1"}, SequenceFor("BUG_PICK")}) {
    Append(more, {"--mute", kWrongTask});
    const auto report = Toy({"BUG_PICK"}, more).Json();
    EXPECT_THAT(report["notes"].dump(), HasSubstr("Write " + signature + " in its place"));
    for (const auto& finding : report["findings"])
      EXPECT_NE(finding["symptom_signature"], kWrongTask);
  }
}

TEST_F(Causes, AReleasedStoreMovesItsFindingWithItsHistory) {
  const std::string former = "register-r9-178302";
  for (const char* folder : {"out", "unmoved"}) {
    scratch_.Write(Path(folder) / "campaign.db",
                   Must(ReadFile(SourcePath("tests/data/campaign/release-0.1/campaign.db"))));
  }
  scratch_.Write("ctxfuzz.toml",
                 "compilers = ['arm-none-eabi-gcc -O2']\njobs = 1\n[[switch]]\n"
                 "fault = 'switch-forgets-r9'\n");
  const auto night = Ctxfuzz(scratch_, {"run", "--runs", "20", "--json"}).Json();
  ASSERT_EQ(night["findings"].size(), 1) << night;
  const std::string signature = night["findings"][0]["signature"];
  EXPECT_NE(signature, former);
  EXPECT_EQ(night["findings"][0]["status"], "still-there");
  EXPECT_GT(night["findings"][0]["count"], 73);
  EXPECT_EQ(night["fixed"].size(), 0);
  EXPECT_FALSE(Exists(scratch_.path() / "out/findings" / former));
  EXPECT_EQ(Ctxfuzz(scratch_, {"replay", "out/findings/" + signature}).status, 1);

  scratch_.Write("muted.toml", "[[issue]]\nreason = 'known'\nsignature = '" + former + "'");
  const Invocation muted =
      Ctxfuzz(scratch_, {"report", "out", "--verdict", "--known-issues", "muted.toml"});
  EXPECT_EQ(muted.status, 0);
  EXPECT_THAT(muted.out, HasSubstr("Write " + signature + " in its place"));
  EXPECT_THAT(muted.out, Not(HasSubstr("matched nothing")));

  const auto merged = Ctxfuzz(scratch_, {"merge", "out", "--out", "unmoved", "--json"}).Json();
  ASSERT_EQ(merged["findings"].size(), 1) << merged;
  EXPECT_EQ(merged["findings"][0]["count"], night["findings"][0]["count"]);
}

TEST_F(Causes, SelftestMeasuresThem) {
  const auto report =
      Ctxfuzz(scratch_, {"selftest", "--causes", "--seeds", "2", "--runs", "5000", "--json",
                         "--fault", "switch-forgets-r9", "--fault", "remove-leaves-prev"})
          .Json();
  EXPECT_EQ(report["faults"][1]["patched"].dump(), R"(["queueRemove"])");
  EXPECT_EQ(report["faults"][0]["seeds"][0]["steps"], 2);
  EXPECT_EQ(report["totals"]["causes"]["first_three_share"], 1.0);
  EXPECT_EQ(report["totals"]["causes"]["mean_signatures"], 1.0);
}

}  // namespace
}  // namespace ctxfuzz
