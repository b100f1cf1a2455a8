// One campaign, whose every text is hostile, in each format.
#include "reports/formats/formats.h"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <pugixml.hpp>

#include "reports/campaign/folders.h"
#include "reports/evidence.h"
#include "reports/html/page.h"
#include "tests/browser.h"
#include "tests/support.h"

namespace ctxfuzz {
namespace {

using testing::HasSubstr;
using testing::Not;

const std::string kHostile =
    "\"'></pre><marquee><img src=x onerror=alert(1)>&amp;{{night}}]]> `[a](http://x)` | \x1b[2J";

Occurrence OccurrenceOf(const std::string& signature) {
  Json finding =
      FindingToJson({.kind = FindingKind::kRegister,
                     .title = kHostile,
                     .target = kHostile,
                     .explanation = {kHostile},
                     .details = {{kHostile, {kHostile}},
                                 {"report", {"/job/findings/" + signature + "/report.md"}}},
                     .compilers = {kHostile},
                     .caveat = kHostile,
                     .source = "my port.S:14"});
  const Json timeline = {
      {"events",
       {{{"step", 1}, {"task", 2}, {"kind", "call"}, {"text", "yield"}},
        {{"step", 2}, {"task", 5}, {"kind", "interrupt"}, {"text", "tick"}},
        {{"step", 2}, {"task", -1}, {"kind", kHostile}, {"text", kHostile}},
        {{"step", 3}, {"task", 5}, {"kind", "return"}, {"text", "returns"}}}},
      {"registers", {{{"name", "r9"}, {"expected", "0x1"}, {"actual", "0x2"}, {"note", kHostile}}}},
      {"disassembly", {kHostile}},
      {"source",
       {{"file", kHostile}, {"line", 14}, {"first_line", 13}, {"lines", {kHostile, "pop"}}}}};
  return {signature, 1, {{"finding.json", finding.dump()}, {"timeline.json", timeline.dump()}}};
}

class FormatsTest : public testing::Test {
 protected:
  FormatsTest() {
    const RunRecord first = {"a", "first", "1/1", 0, 1000};
    Must(store_.BeginRun(first, {}));
    Must(store_.Record(first, {.occurrences = {OccurrenceOf("a-old"), OccurrenceOf("fixed"),
                                               OccurrenceOf("muted")}}));
    const RunRecord second = {"b", kHostile, "1/1", 0, 2000};
    Must(store_.BeginRun(second, {{"muted", kHostile}}));
    Must(store_.Record(
        second, {.search = "switch",
                 .stats = {.operations = 5},
                 .problem = kHostile + "\xff\xef\xbf\xbf\n# heading",
                 .occurrences = {OccurrenceOf("z-new"), {"a-old", 1}, {"fixed", 0}},
                 .builds = {{"m0", "gcc -O2", kBuildChecked},
                            {"m3", "gcc -O2", kBuildFailed, kHostile},
                            {"m0", "z" + kHostile, kBuildSkipped, kHostile}},
                 .coverage = {{kHostile, kHostile + "\nreturn;\n", {{1, true}, {2, false}}}},
                 .monitors = {{kHostile,
                               {{"", "", "a"}, {"a", kHostile, kHostile, true}, {"a", "x", "a"}}}},
                 .notes = {kHostile}}));
    summary_ = Must(Summarize(store_));
  }

  Scratch scratch_;
  CampaignStore store_ = Must(CampaignStore::OpenOrCreate(scratch_.path()));
  Summary summary_;
};

TEST_F(FormatsTest, TheTerminalGetsNoControlCharacters) {
  const std::string text = FormatForTerminal(summary_);
  EXPECT_THAT(text, Not(HasSubstr("\x1b")));
  EXPECT_THAT(text, HasSubstr("findings: 1 new, 1 still there, 1 muted, 1 fixed."));
  EXPECT_THAT(text, HasSubstr((store_.FindingFolder("z-new") / "report.md").string()));
}

TEST_F(FormatsTest, JunitHasACaseForEachFindingAndSearch) {
  const std::string text = FormatJunit(summary_);
  EXPECT_THAT(text,
              Not(testing::AnyOf(HasSubstr("\xff"), HasSubstr("\xef\xbf\xbf"), HasSubstr("&#27"))));
  pugi::xml_document document;
  ASSERT_TRUE(document.load_string(text.c_str()));
  const pugi::xml_node suite = document.child("testsuites").child("testsuite");
  EXPECT_EQ(suite.attribute("tests").as_int(), 5);
  EXPECT_EQ(suite.attribute("failures").as_int(), 2);
  EXPECT_EQ(suite.attribute("skipped").as_int(), 1);
  EXPECT_EQ(suite.child("testcase").child("failure").attribute("message").value(),
            "new: " + Printable(kHostile));
}

TEST_F(FormatsTest, SarifHasLocationsAndSuppressionsButNoLinks) {
  const Json results = Must(ParseJson(FormatSarif(summary_)))["runs"][0]["results"];
  ASSERT_EQ(results.size(), 3);
  const Json& location = results[0]["locations"][0]["physicalLocation"];
  EXPECT_EQ(location["artifactLocation"]["uri"], "my%20port.S");
  EXPECT_EQ(location["region"]["startLine"], 14);
  EXPECT_THAT(JsonText(results[0]["message"], "text"), HasSubstr("\\[a\\](http://x)"));
  EXPECT_EQ(results[2]["suppressions"].size(), 1);
}

TEST_F(FormatsTest, MarkdownKeepsTextInsideCodeSpans) {
  const std::string text = FormatMarkdown(summary_);
  const Words parts = Split(ReplaceAll(text, "``", "\x01"), '\x01');
  ASSERT_GT(parts.size(), 10);
  for (size_t i = 0; i < parts.size(); i += 2) {
    EXPECT_THAT(parts[i],
                Not(testing::AnyOf(HasSubstr("<"), HasSubstr("http"), HasSubstr("# heading"))));
  }
  for (const std::string& line : SplitLines(text)) {
    EXPECT_EQ(std::ranges::count(line, '|') == 6, line.starts_with('|')) << line;
  }
}

TEST_F(FormatsTest, ThePageShowsAllItsPartsInChromium) {
  if (!HasChromium()) GTEST_SKIP() << "chromium is not installed";
  const PageFacts expected = {
      {"faults", {}},
      {"img", {""}},
      {".card .badge, #other-findings .badge", {"new", "still there", "muted", "fixed"}},
      {".card summary strong", Words(2, Printable(kHostile))},
      {"#z-new .timeline th", {"step", "idle", "task 2", "task 5", "interrupts", ""}},
      {"#z-new .diverges span", {"returns"}},
      {"#z-new .registers .wrong", {"0x2"}},
      {"#z-new .listing .at", {"pop"}},
      {".grid .clean", {"1 build"}},
      {".grid .failed", {"1 finding, 1 build"}},
      {".grid .skipped", {"1 skipped"}},
      {".grid .untried", {"not tried"}},
      {"#coverage .miss", {"return;"}},
      {"#monitors .never code", {"x"}},
      {".charts figure:first-child i", Words(2, "")}};
  EXPECT_EQ(InspectPage(Must(FormatHtml(summary_, store_)), expected), expected);
}

TEST_F(FormatsTest, AStrangersStoreWritesNothingOutsideItsFolder) {
  Must(store_.database().Run("INSERT INTO files VALUES ('z-new', '../../../escaped', '')"));
  EXPECT_THAT(ErrorOf(ExportFindings(store_)), HasSubstr("damaged"));
  Must(store_.database().Run("INSERT INTO reproducers VALUES ('../escaped', 0, 0, '')"));
  EXPECT_THAT(ErrorOf(store_.Signatures()), HasSubstr("damaged"));
}

TEST_F(FormatsTest, EachFormatSaysWhatTheVerdictRestsOn) {
  summary_.findings.clear();
  summary_.recorded.Check({Topic::kOperation, "yield"}, 1234);
  summary_.recorded.AddDoubt("a reason for doubt");
  for (const std::string& text :
       {FormatForTerminal(summary_), FormatJunit(summary_), FormatSarif(summary_),
        FormatMarkdown(summary_), Must(FormatHtml(summary_, store_))}) {
    EXPECT_THAT(text, testing::AllOf(HasSubstr("yield 1,234"), HasSubstr("a reason for doubt"),
                                     HasSubstr("inconclusive")));
  }
  EXPECT_THAT(FormatJunit(summary_), HasSubstr("errors=\"1\""));
  EXPECT_THAT(FormatSarif(summary_), HasSubstr("\"executionSuccessful\": false"));
}

TEST(StoredEvidence, ComesBackWholeAndAGapClosesOnceAnotherRunFillsIt) {
  Ledger ledger;
  ledger.Require(BuildItem("m3", "gcc"));
  ledger.Check(BuildItem("m3", "gcc"), 5);
  ledger.Skip({Topic::kOperation, "suspend"}, "the binding lacks it");
  ledger.Plan({Topic::kOperation, "yield"});
  ledger.AddGap("a stand-in");
  ledger.policy = "fifo";
  ledger.coverage = {4, 3, 2, 1};
  Ledger read = EvidenceFromJson(EvidenceToJson(ledger));
  EXPECT_EQ(EvidenceToJson(read), EvidenceToJson(ledger));
  read.Check({Topic::kOperation, "yield"});
  EXPECT_THAT(read.Gaps(), testing::ElementsAre(HasSubstr("suspend"), "a stand-in"));
}

TEST(CampaignStore, ReadsFormatTwo) {
  const Scratch scratch;
  const Database database = Must(Database::Open(scratch.path() / "campaign.db"));
  for (const std::string name : {"format1.sql", "format2.sql"}) {
    Must(database.Script(Must(ReadFile(SourcePath("tests/data/campaign/" + name)))));
  }
  const Ledger ledger = Must(Summarize(Must(CampaignStore::Open(scratch.path())))).ledger();
  EXPECT_EQ(ledger.ChecksOf({Topic::kOperation, "yield"}), 900);
  EXPECT_THAT(ledger.Doubts(), testing::ElementsAre(HasSubstr("programs-frames")));
}

TEST(CampaignStore, ReadsFormatThree) {
  const Scratch scratch;
  const Database database = Must(Database::Open(scratch.path() / "campaign.db"));
  for (const int format : {1, 2, 3}) {
    Must(database.Script(
        Must(ReadFile(SourcePath(fmt::format("tests/data/campaign/format{}.sql", format))))));
  }
  EXPECT_EQ(Must(Must(CampaignStore::Open(scratch.path())).Moves()).at("hang-old-123456"),
            "hang-idle-654321");
}

TEST(CampaignStore, ReadsMergesAndMigratesFormatOneAndRefusesALaterOne) {
  const Scratch scratch;
  const Database database = Must(Database::Open(scratch.path() / "campaign.db"));
  Must(database.Script(Must(ReadFile(SourcePath("tests/data/campaign/format1.sql")))));
  const Summary summary = Must(Summarize(Must(CampaignStore::Open(scratch.path()))));
  EXPECT_EQ(summary.Headline(), "1 back again");
  EXPECT_EQ(summary.findings.at(0).count, 7);
  EXPECT_EQ(summary.findings.at(0).finding.title, "register r9 was not restored");
  EXPECT_EQ(summary.night().work.stats.operations, 900);
  EXPECT_EQ(Must(database.Integer("PRAGMA user_version")), 1);
  const Scratch other;
  const CampaignStore merged = Must(CampaignStore::OpenOrCreate(other.path()));
  Must(merged.Merge(Must(CampaignStore::Open(scratch.path()))));
  EXPECT_EQ(Must(Summarize(merged)).Headline(), "1 back again");
  const Summary migrated = Must(Summarize(Must(CampaignStore::OpenOrCreate(scratch.path()))));
  EXPECT_EQ(FormatSummaryAsJson(migrated), FormatSummaryAsJson(summary));
  EXPECT_EQ(Must(database.Integer("PRAGMA user_version")), 3);
  Must(database.Script("PRAGMA user_version = 4"));
  EXPECT_THAT(ErrorOf(CampaignStore::Open(scratch.path())), HasSubstr("has format 4"));
}

}  // namespace
}  // namespace ctxfuzz
