// Whole nights, with tests/data/campaign/fake_job.sh in place of the fuzzers.
#include "fuzz/campaign/campaign.h"

#include <gmock/gmock.h>

#include "fuzz/campaign/corpus.h"
#include "reports/formats/formats.h"
#include "tests/support.h"

namespace ctxfuzz {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::SizeIs;

constexpr char kSaying[] = "[[switch]]\noptions = '--do=say'\n";

class CampaignTest : public testing::Test {
 protected:
  Summary Night(const std::string& config = "[[switch]]", const std::string& out = "out") {
    const CampaignFolder folder = Must(CampaignFolder::Hold(scratch_.path() / out));
    return Must(
        RunCampaign(folder, Must(LoadCampaignConfig(scratch_.Write("c.toml", config))), options_));
  }
  void Plant(const std::string& name, const std::string& reproducer = "steps") {
    scratch_.Write("faults/" + name, reproducer);
  }
  void Fix(const std::string& name) { std::filesystem::remove(scratch_.path() / "faults" / name); }
  // Makes the jobs of a search with --do=say print these members too.
  void Say(const std::string& members, const std::string& verdict = "clean") {
    scratch_.Write("do-say",
                   fmt::format("verdict={} more={}", verdict, QuoteWords({"," + members})));
  }
  std::string Read(const std::string& name) { return Must(ReadFile(scratch_.path() / name)); }

  // The merged campaign, as JSON that does not name its folder.
  std::string Merge(const std::string& out, const Words& others) {
    std::vector<CampaignStore> stores;
    for (const std::string& name : others) {
      stores.push_back(Must(CampaignStore::Open(scratch_.path() / name)));
    }
    const CampaignFolder folder = Must(CampaignFolder::Hold(scratch_.path() / out));
    Must(folder.Merge(stores));
    return ReplaceAll(FormatSummaryAsJson(Must(Summarize(folder.store()))),
                      folder.store().folder().string(), "");
  }

  Scratch scratch_;
  RunOptions options_ = {SourcePath("tests/data/campaign/fake_job.sh"), 2, 1, 100};
};

TEST_F(CampaignTest, AFindingIsNewThenStillThereThenFixedThenBackAgain) {
  EXPECT_EQ(Night().verdict(), Verdict::kClean);
  Plant("r9");
  EXPECT_EQ(Night().Headline(), "1 new");
  EXPECT_EQ(Night().Headline(), "1 still there");
  Fix("r9");
  const Summary fixed = Night();
  EXPECT_EQ(fixed.Headline(), "1 fixed");
  EXPECT_EQ(fixed.verdict(), Verdict::kClean);
  Plant("r9");
  const Summary back = Night();
  EXPECT_EQ(back.Headline(), "1 back again");
  EXPECT_EQ(back.verdict(), Verdict::kFindings);
  EXPECT_THAT(back.nights, SizeIs(5));
  EXPECT_EQ(back.nights[3].fixed_findings, 1);
  EXPECT_LT(back.findings[0].first_seen, back.nights[2].started);
  EXPECT_GE(back.findings[0].last_seen, back.nights[4].started);
}

TEST_F(CampaignTest, OccurrencesAreGroupedBySignature) {
  for (int i = 0; i < 10; ++i) Plant(fmt::format("r{}", i));
  const Summary summary = Night("targets = 'all'\n[[switch]]\n[[switch]]\ntargets = 'arm926'");
  ASSERT_THAT(summary.findings, SizeIs(10));
  EXPECT_EQ(summary.findings[0].count, 100 * summary.searches.size());
}

TEST_F(CampaignTest, TheSmallestReproducerIsKeptAndALostFolderComesBack) {
  for (const char* reproducer : {"a long one", "short", "a longer one"}) {
    Plant("r9", reproducer);
    Night();
  }
  std::filesystem::remove_all(scratch_.path() / "out/findings");
  Night();
  EXPECT_EQ(Read("out/findings/r9/reproducer"), "short");
}

TEST_F(CampaignTest, AReproducerThatNoLongerFailsGivesWayToALargerOne) {
  Plant("r9", "short");
  Night();
  Fix("r9");
  scratch_.Write("do-plant", "echo a longer one > faults/r9");
  EXPECT_EQ(Night("[[switch]]\noptions = '--do=plant'").Headline(), "1 still there");
  EXPECT_EQ(Read("out/findings/r9/reproducer"), "a longer one\n");
}

TEST_F(CampaignTest, OnlyUnmutedFindingsDecideTheVerdict) {
  Plant("r9");
  scratch_.Write("known-issues.toml", "[[issue]]\nsignature = 'r9'\nreason = 'vendor knows'");
  const Summary summary = Night();
  EXPECT_EQ(summary.verdict(), Verdict::kClean);
  EXPECT_EQ(summary.findings.at(0).muted, "vendor knows");
  EXPECT_THAT(Read("calls"), HasSubstr("--mute=r9"));
  Plant("r8");
  EXPECT_EQ(Night().verdict(), Verdict::kFindings);
}

TEST_F(CampaignTest, TheCorpusIsKeptAndMinimised) {
  Night();
  ++options_.seed;
  Night();
  EXPECT_THAT(ListCorpus(scratch_.path() / "out/corpus/switch-cortex-m3"),
              ElementsAre(HasSubstr("useful"), HasSubstr("useful")));
}

TEST_F(CampaignTest, ANightTooShortToSpareTheTimeDoesNotMinimise) {
  options_.runs.reset();
  Night("time = 0.3\n[[switch]]");
  EXPECT_THAT(Read("calls"), HasSubstr("--corpus"));
  EXPECT_THAT(Read("calls"), testing::Not(HasSubstr("--minimize")));
}

TEST_F(CampaignTest, TheCorpusGivesWayToTheDiskLimit) {
  scratch_.Write("do-fill",
                 "[[ $* == *--minimize* ]] || for i in {1..30}; do\n"
                 "head -c 100000 /dev/zero > \"$out/corpus/$i\"; done");
  EXPECT_THAT(Night("disk_mb = 1\n[[switch]]\noptions = '--do=fill'").problems,
              Contains(HasSubstr("disk_mb")));
  EXPECT_LE(DiskBytes(scratch_.path() / "out/corpus"), 1 << 20);
}

TEST_F(CampaignTest, AJobThatCrashesOrHangsCostsOnlyItself) {
  options_.runs.reset();
  scratch_.Write("do-crash", "[[ -e crashed ]] || { touch crashed; kill -SEGV $$; }");
  scratch_.Write("do-hang", "[[ -e hung ]] || { touch hung; exec sleep 100; }");
  const Summary summary = Night(
      "time = 0.4\ngrace = 2\n[[switch]]\noptions = '--do=crash'\n[[switch]]\noptions = "
      "'--do=hang'");
  EXPECT_EQ(summary.verdict(), Verdict::kClean);
  EXPECT_THAT(summary.problems, testing::IsSupersetOf({HasSubstr("crashed: Segmentation fault"),
                                                       HasSubstr("the job hung")}));
}

TEST_F(CampaignTest, ASearchThatNeverWorksIsNotCleanAndAllOfThemAreABrokenSetUp) {
  scratch_.Write("do-fail", "echo 'ctxfuzz: no newlib' >&2; exit 2");
  const Summary partly = Night("[[switch]]\n[[switch]]\noptions = '--do=fail'");
  EXPECT_EQ(partly.verdict(), Verdict::kInconclusive);
  EXPECT_FALSE(partly.broken);
  options_.runs.reset();
  const Summary wholly = Night("time = '8h'\n[[switch]]\noptions = '--do=fail'");
  EXPECT_TRUE(wholly.broken);
  EXPECT_THAT(wholly.problems, Contains(HasSubstr("no newlib")));
}

TEST_F(CampaignTest, TheEvidenceOfJobsIsSummedAndTheirNotesAreRelayed) {
  Say(R"("evidence":{"operations":{"yield":7},"policy":"fifo","gaps":["a stand-in"]},)"
      R"("notes":["a warning","seed 7","--mute x matched nothing"])");
  const Summary summary = Night(std::string("targets = ['cortex-m0', 'cortex-m3']\n") + kSaying);
  EXPECT_EQ(summary.verdict(), Verdict::kClean);
  EXPECT_EQ(summary.ledger().ChecksOf({Topic::kOperation, "yield"}), 14);
  EXPECT_EQ(summary.ledger().policy, "fifo");
  EXPECT_THAT(summary.ledger().Gaps(), ElementsAre("a stand-in"));
  EXPECT_THAT(summary.notes, ElementsAre(HasSubstr("a warning"), HasSubstr("a warning")));
}

TEST_F(CampaignTest, AJobInDoubtIsNotCleanEvenIfItsFindingsAreMuted) {
  Say(R"("reason":"no tick")", "inconclusive");
  EXPECT_THAT(Night(kSaying).ledger().Doubts(), ElementsAre(HasSubstr("no tick")));
  Plant("r9");
  scratch_.Write("known-issues.toml", "[[issue]]\nsignature = 'r9'\nreason = 'known'");
  Say(R"("evidence":{"doubts":["no tick"]})");
  EXPECT_EQ(Night(kSaying).verdict(), Verdict::kInconclusive);
  Say(R"("evidence":{"builds":[{"target":"m3","compiler":"cc","named":true,"skipped":"no"}]})");
  EXPECT_EQ(Night(kSaying).verdict(), Verdict::kInconclusive);
  Say(R"("evidence":{"builds":[{"target":"m3","compiler":"cc","named":false,"skipped":"no"}]})");
  EXPECT_EQ(Night(kSaying).verdict(), Verdict::kClean);
}

TEST_F(CampaignTest, ANamedBuildThatOneJobNeverReachedCountsIfAnotherCheckedIt) {
  const std::string build = R"("evidence":{"builds":[{"target":"m3","compiler":"cc","named":true,)";
  Say(build + R"("checks":1}]})");
  scratch_.Write("do-reach", Read("do-say"));
  Say(build +
          R"x("checks":0}],"doubts":["build not checked: cc on m3 (the run never got to it)"]})x",
      "inconclusive");
  EXPECT_THAT(Night(kSaying).ledger().Doubts(), ElementsAre(HasSubstr("not checked: cc on m3")));
  EXPECT_THAT(Night(std::string(kSaying) + "[[switch]]\noptions = '--do=reach'").ledger().Doubts(),
              testing::IsEmpty());
}

TEST_F(CampaignTest, AJobThatRefusesOrLosesAFindingIsNotMadeUpForByAnother) {
  options_.runs.reset();
  for (const char* failure :
       {"echo 'ctxfuzz: no newlib' >&2; exit 2", R"(findings+=('{"signature":"unsaved"}'))"}) {
    std::filesystem::remove(scratch_.path() / "failed");
    scratch_.Write("do-say", fmt::format("[[ -e failed ]] || {{ touch failed; {}; }}", failure));
    const Summary summary = Night(std::string("time = 0.1\n") + kSaying);
    EXPECT_GT(summary.night().work.stats.operations, 0);
    EXPECT_EQ(summary.verdict(), Verdict::kInconclusive) << failure;
  }
}

TEST_F(CampaignTest, AProofThatStopsShortIsAGapAndOneThatCrashesAProblem) {
  scratch_.Write("proofs",
                 R"({"verdict":"inconclusive","proofs":[{"compiler":"a","result":"proved"},
                               {"compiler":"b","result":"neither","obstacle":"a loop"}]})");
  const Summary summary = Night();
  EXPECT_EQ(summary.DescribeProof(summary.searches.begin()->first),
            "proved in 1 build, neither proved nor refuted in 1 build");
  EXPECT_THAT(summary.ledger().Gaps(), Contains(HasSubstr("is not proved in every build")));
  EXPECT_THAT(summary.notes, Contains(HasSubstr("a loop")));
  EXPECT_EQ(summary.verdict(), Verdict::kClean);
  scratch_.Write("crash-proof", "");
  const Summary next = Night();
  EXPECT_THAT(next.problems, Contains(HasSubstr("crashed")));
  EXPECT_TRUE(next.proofs.empty());
}

TEST_F(CampaignTest, ASearchThatNeverStartedIsNotClean) {
  Night();
  const CampaignStore store = Must(CampaignStore::Open(scratch_.path() / "out"));
  const RunRecord killed = {
      .id = "k", .night = "next", .shard = "1/1", .started = Now() + 1, .searches = {"a", "b"}};
  Must(store.BeginRun(killed, {}));
  Must(store.Record(killed, {.search = "a", .stats = {.operations = 5}}));
  EXPECT_THAT(Must(Summarize(store)).ledger().Doubts(), ElementsAre(HasSubstr("not checked: b")));
}

TEST_F(CampaignTest, ANightThatIsOverIsRefused) {
  for (const char* night : {"one", "two"}) {
    options_.night = night;
    Night();
  }
  const RunRecord again = {.id = "x", .night = "one", .started = Now()};
  EXPECT_THAT(ErrorOf(Must(CampaignStore::Open(scratch_.path() / "out")).BeginRun(again, {})),
              HasSubstr("is over"));
}

TEST_F(CampaignTest, FindingsOutliveAStoreThatIsLostEmptyOrOld) {
  // Only a replay can now show a fault.
  const std::string blind = "[[switch]]\noptions = '--do=blind'";
  scratch_.Write("do-blind", "cd \"$out\"");
  Night();
  const std::string old = Read("out/campaign.db");
  Plant("r9");
  Plant("r8");
  Night();
  Fix("r8");
  std::filesystem::remove(scratch_.path() / "out/campaign.db");
  EXPECT_EQ(Night(blind).Headline(), "1 still there, 1 fixed");
  scratch_.Write("out/campaign.db", "");
  EXPECT_THAT(ErrorOf(CampaignStore::Open(scratch_.path() / "out")), HasSubstr("empty"));
  EXPECT_EQ(Night(blind).Headline(), "1 still there, 1 fixed");
  scratch_.Write("out/campaign.db", old);
  EXPECT_EQ(Must(Summarize(Must(CampaignStore::Open(scratch_.path() / "out")))).verdict(),
            Verdict::kInconclusive);
  EXPECT_THAT(Merge("merged", {"out"}), HasSubstr("lost r9"));
  const Summary summary = Night(blind);
  EXPECT_EQ(summary.Headline(), "1 still there, 1 fixed");
  EXPECT_THAT(summary.notes, ElementsAre(HasSubstr("Taken back in from findings/: r8, r9")));
  EXPECT_EQ(Read("out/findings/r9/reproducer"), "steps");
}

TEST_F(CampaignTest, AnOldStoreDoesNotReplaceANewerReproducer) {
  Plant("r9", "a long one");
  Night();
  const std::string old = Read("out/campaign.db");
  Plant("r9", "short");
  Night();
  scratch_.Write("out/campaign.db", old);
  Must(CampaignFolder::Hold(scratch_.path() / "out"));
  EXPECT_EQ(Read("out/findings/r9/reproducer"), "short");
}

TEST_F(CampaignTest, ADamagedStoreIsRefusedWithTheCure) {
  Night();
  const std::string whole = Read("out/campaign.db");
  for (const std::string& damaged :
       {std::string(5000, 'x'), whole.substr(0, whole.size() / 2),
        whole.substr(0, whole.size() - 4096) + std::string(4096, '\0')}) {
    scratch_.Write("out/campaign.db", damaged);
    EXPECT_THAT(ErrorOf(CampaignFolder::Hold(scratch_.path() / "out")), HasSubstr("move it away"));
  }
}

TEST_F(CampaignTest, AFindingOfAnotherCommandIsOnlyAGap) {
  scratch_.Write("out/findings/r9/finding.json", "{}");
  const Summary summary = Night();
  EXPECT_EQ(summary.verdict(), Verdict::kClean);
  EXPECT_THAT(summary.ledger().Gaps(), ElementsAre(HasSubstr("r9")));
}

TEST_F(CampaignTest, AKnownIssueThatMatchesNothingIsNoted) {
  Plant("register-r9");
  scratch_.Write("known-issues.toml", "[[issue]]\nsignature = 'regster-r9'\nreason = 'known'");
  EXPECT_THAT(Night().notes,
              ElementsAre(HasSubstr("matched nothing. The nearest finding is 'register-r9'")));
  scratch_.Write("known-issues.toml", "[[issue]]\nsignature = 'register-r9'\nreason = 'known'");
  EXPECT_THAT(Night().notes, testing::IsEmpty());
}

TEST_F(CampaignTest, MergingIsIdempotentAndTheOrderMakesNoDifference) {
  const std::string config = "targets = 'all'\n[[switch]]";
  options_.night = "one";
  for (const uint64_t shard : {1, 2}) {
    options_.shard = {shard, 2};
    Plant("both", shard == 1 ? "a long one" : "short");
    Plant(fmt::format("from-{}", shard));
    Night(config, fmt::format("shard{}", shard));
  }
  const std::string merged = Merge("merged", {"shard1", "shard2"});
  EXPECT_EQ(Merge("merged", {"shard2", "shard1", "merged"}), merged);
  EXPECT_EQ(Merge("other", {"shard2", "shard1"}), merged);
  EXPECT_EQ(Read("merged/findings/both/reproducer"), "short");
  EXPECT_THAT(ListCorpus(scratch_.path() / "merged/corpus/switch-cortex-m0"), SizeIs(1));

  options_.shard = {};
  const Summary whole = Night(config, "whole");
  const Summary joined = Must(Summarize(Must(CampaignStore::Open(scratch_.path() / "merged"))));
  EXPECT_EQ(joined.night().work.stats.operations, whole.night().work.stats.operations);
  EXPECT_EQ(joined.Headline(), "3 new");
  EXPECT_THAT(joined.problems, testing::IsEmpty());
  EXPECT_THAT(Merge("half", {"shard1"}), HasSubstr("shards missing, of 2: 2"));
  Summary half = Must(Summarize(Must(CampaignStore::Open(scratch_.path() / "half"))));
  half.findings.clear();
  EXPECT_EQ(half.verdict(), Verdict::kInconclusive);
  half.missing_shards.clear();
  EXPECT_EQ(half.verdict(), Verdict::kClean);
}

}  // namespace
}  // namespace ctxfuzz
