// Whether the page answers its reader's question, as a browser shows it.
#include "reports/html/page.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <nlohmann/json.hpp>

#include "reports/campaign/folders.h"
#include "reports/comparison.h"
#include "tests/browser.h"
#include "tests/support.h"

namespace ctxfuzz {
namespace {

const std::string kMarkup = "<img src=x>" + std::string(120, 'x');

class PageTest : public testing::Test {
 protected:
  void Add(const Finding& finding, const std::map<std::string, Json>& others) {
    FindingFiles files = {{"finding.json", FindingToJson(finding).dump()}};
    for (const auto& [name, json] : others) files[name] = json.dump();
    job_.occurrences.push_back({finding.signature, 1, files});
  }

  std::string Page(const KnownIssues& muted = {}) {
    const RunRecord run = {"a", "night", "1/1", 0, 1000};
    Must(store_.BeginRun(run, muted));
    Must(store_.Record(run, job_));
    return Must(FormatHtml(Must(Summarize(store_)), store_));
  }

  Scratch scratch_;
  CampaignStore store_ = Must(CampaignStore::OpenOrCreate(scratch_.path()));
  JobRecord job_ = {.search = "switch", .stats = {.operations = 5}};
};

Finding WrongCode(const std::string& signature) {
  return {.kind = FindingKind::kWrongCode,
          .signature = signature,
          .compilers = {"gcc -O2"},
          .extra = {{"symptom", "fails"}}};
}

Drawing Automaton(const std::string& name, bool violated) {
  Drawing drawing = {name, {{"", "", "a", true}, {"a", "x", "a", true, violated}}};
  if (violated) drawing.arrows.push_back({"a", "y", "", true, true});
  return drawing;
}

TEST_F(PageTest, ExplainsEachKindOfFindingInChromium) {
  if (!HasChromium()) GTEST_SKIP() << "chromium is not installed";
  const Json cause = {
      {"file", "os.c"}, {"line", 8}, {"first_line", 7}, {"lines", {kMarkup, "unlock();"}}};
  Add({.kind = FindingKind::kSchedule,
       .signature = "schedule",
       .details = {{"rule", {"The most urgent ready task runs."}}},
       .causes = {{"os.c", 8, "take"}, {"", 0, kMarkup}},
       .tasks = {{0, "ready", "1", "5", "", "mutex 0", "should run"},
                 {1, "waiting", "5", "5", kMarkup}}},
      {{"timeline.json",
        {{"causes", {cause}}, {"events", {{{"task", 1}, {"kind", "call"}, {"text", kMarkup}}}}}}});
  BuildComparison comparison = {.sources = {MakeExcerpt("a.c", {kMarkup, "return *p;"})},
                                .expected = "0x1",
                                .actual = "0x2",
                                .right = {"gcc -O0", kMarkup}};
  Add(WrongCode("unknown"), {{kComparisonFile, ComparisonToJson(comparison)}});
  Add(WrongCode("reduced"), {{kComparisonFile, ComparisonToJson(comparison)}});
  comparison.reduced = true;
  comparison.instruction = "a.c:2  ldr r0, [r5]";
  comparison.sources[0].marked = 2;
  comparison.listings = {MakeExcerpt("gcc -O2", {"f:", "ldr r0, [r5]"}, 2),
                         MakeExcerpt("gcc -O0", {"f:"})};
  Must(WriteFile(store_.FindingFolder("reduced") / kComparisonFile,
                 ComparisonToJson(comparison).dump()));
  job_.occurrences.push_back(
      {"old", 1, Must(ReadFindingFolder(SourcePath("tests/data/findings/check-format-1")))});

  job_.monitors = {Automaton("earlier", false), Automaton("good", false), Automaton("muted", false),
                   Automaton("open", false)};
  job_.monitors.push_back(Automaton("unstored", false));
  job_.ledger.AddGap("3 sequences ended early at the muted monitor-unstored-123abc");
  job_.ledger.Check({Topic::kMonitor, "open"});
  for (const std::string name : {"open", "muted", "unlisted"}) {
    Add({.kind = FindingKind::kMonitor,
         .signature = name,
         .details = {{"also", {"earlier, which broke at step 2"}}},
         .extra = {{"model", name}}},
        {{"monitor.json", DrawingToJson(Automaton(name, true))}});
  }

  const PageFacts expected = {
      {"faults", {}},
      {"#schedule .rule", {"The rule: The most urgent ready task runs."}},
      {"#schedule .tasks tr + tr",
       {"task 0 should run 5 raised from 1 ready; holds mutex 0",
        "task 1 5 waiting; waits for " + kMarkup}},
      {"#schedule .cause code", {"os.c:8 in take", kMarkup}},
      {"#schedule .cause .at", {"unlock();"}},
      {"#unknown .value", {"0x1", "0x2"}},
      {"#unknown .is-right li", {"gcc -O0", kMarkup}},
      {"#unknown .is-wrong li", {"gcc -O2"}},
      {"#unknown .instruction", {"Which instruction is wrong is not known."}},
      {"#unknown .at", {}},
      {"#reduced .program h3", {"The reduced program a.c"}},
      {"#reduced .at", {"return *p;", "ldr r0, [r5]"}},
      {"#old .program h3", {"The program byte.c"}},
      {"#old .is-right li", {"arm-none-eabi-gcc -O0"}},
      {"#monitors summary code", {"earlier", "muted", "open", "unlisted", "good", "unstored"}},
      {"#monitors summary .badge",
       {"violated", "violated", "violated", "violated", "not violated",
        "muted violation in its model"}}};
  const std::string page = Page({{"muted", "known"}});
  EXPECT_EQ(InspectPage(page, expected), expected);
  EXPECT_THAT(page, testing::HasSubstr("violated: muted, open, unlisted"));
}

TEST(Browser, NoticesAFaultyPage) {
  if (!HasChromium()) GTEST_SKIP() << "chromium is not installed";
  EXPECT_THAT(
      InspectPage(Must(ReadFile(SourcePath("tests/data/faulty_page.html"))), {}).at("faults"),
      testing::ElementsAre("dead link", "scrolls sideways", "out of the keyboard's reach",
                           "focus is not shown", "points overlap"));
}

TEST(Comparison, TheFirstFormatStillOpens) {
  const auto comparison = ComparisonFromJson(
      Must(ParseJson(Must(ReadFile(SourcePath("tests/data/findings/comparison-1.json"))))));
  ASSERT_TRUE(comparison);
  EXPECT_EQ(comparison->right, Words{"arm-none-eabi-gcc -O0"});
  EXPECT_EQ(comparison->listings.at(0).marked, 2);
  EXPECT_FALSE(ComparisonFromJson({{"format", 2}}));
}

RC_GTEST_PROP(Comparison, AnExcerptKeepsItsMarkedLineThroughJson, ()) {
  const size_t count = *rc::gen::inRange<size_t>(1, 900);
  const size_t marked = *rc::gen::inRange<size_t>(1, count + 1);
  Words lines(count);
  lines[marked - 1] = "here";
  const BuildComparison comparison = {.sources = {MakeExcerpt("a.c", lines, marked)}};
  RC_ASSERT(ComparisonFromJson(ComparisonToJson(comparison)) == comparison);
  RC_ASSERT(comparison.sources[0].lines.at(marked - comparison.sources[0].first) == "here");
}

}  // namespace
}  // namespace ctxfuzz
