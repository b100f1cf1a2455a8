#include "bench/compilers/formats.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <nlohmann/json.hpp>

#include "bench/compilers/regressions.h"
#include "bench/compilers/scenarios.h"
#include "tests/support.h"

namespace ctxfuzz::bench {
namespace {

using testing::HasSubstr;
using testing::Not;

Entry EntryOf(const std::string& compiler, double tick_1, double tick_8) {
  const auto score = [](const char* name, double count) {
    return Score{name,
                 {{"instructions", count}, {"code_bytes", 1000}, {"compile_seconds", count}},
                 {{"f", count}}};
  };
  return {
      "cortex-m3", compiler, "", {score("tick-1", tick_1), score("tick-8", tick_8)}, {{"f", 1000}}};
}

TEST(Results, TheMeanOfRatiosIsGeometric) {
  EXPECT_DOUBLE_EQ(*MeanRatio(EntryOf("b", 200, 800), EntryOf("a", 100, 100), "instructions"), 4);
  EXPECT_FALSE(MeanRatio(EntryOf("b", 1, 1), EntryOf("a", 1, 1), "estimated_cycles"));
}

TEST(Regressions, AreRisesOfMoreThanTheTolerance) {
  const auto count = [](const Entry& now) {
    return Must(FindRegressions({.entries = {now}, .earlier = {EntryOf("a", 100, 100)}}, 0.02))
        .size();
  };
  EXPECT_EQ(count(EntryOf("a", 102, 50)), 0);
  EXPECT_EQ(count(EntryOf("a", 103, 50)), 1);
  EXPECT_EQ(count(EntryOf("a newer", 103, 50)), 1) << "a lone baseline serves any compiler";
  Entry slow_compiler = EntryOf("a", 100, 100);
  slow_compiler.scores[0].figures["compile_seconds"] *= 9;
  EXPECT_EQ(count(slow_compiler), 0);
  slow_compiler.Fail("does not build");
  EXPECT_EQ(count(slow_compiler), 1);
}

TEST(Regressions, ABaselineThatMatchesNothingIsAnError) {
  const Results results = {.entries = {EntryOf("c", 1, 1)},
                           .earlier = {EntryOf("a", 1, 1), EntryOf("b", 1, 1)}};
  EXPECT_THAT(ErrorOf(FindRegressions(results, 0)), HasSubstr("no score for any"));
}

TEST(Regressions, TakeOnlyPercentages) {
  EXPECT_EQ(Must(ParsePercentage(" 0.5 %")), 0.005);
  for (const char* text : {"", "%", "-1%", "nan", "2%%", "two"})
    EXPECT_FALSE(ParsePercentage(text).ok());
}

RC_GTEST_PROP(Formats, JsonGivesBackWhatWasWritten, (uint16_t first, uint16_t second)) {
  const Results results = {
      .entries = {EntryOf("a/b \"c\"", first / 6.0, second), EntryOf("d", second, first)}};
  const Json json = *ParseJson(FormatJson(ResultsToJson(results)));
  RC_ASSERT(ResultsToJson({.entries = Must(EntriesFromJson(json))}) == json);
}

RC_GTEST_PROP(Formats, ADamagedBaselineIsRefusedOrUsable, ()) {
  Json flat = ResultsToJson({.entries = {EntryOf("a", 1, 2)}}).flatten();
  auto victim = flat.begin();
  std::advance(victim, *rc::gen::inRange<size_t>(0, flat.size()));
  *victim = *rc::gen::element(Json(), Json("text"), Json(-1), Json(0), Json(1e300), Json(true));
  const Result<std::vector<Entry>> earlier = EntriesFromJson(flat.unflatten());
  if (!earlier.ok()) return;
  const Results results = {.entries = {EntryOf("a", 1, 2)}, .earlier = *earlier};
  RC_ASSERT(Contains(FormatPage(results), "</html>"));
  RC_ASSERT(!FormatTables(results, {"instructions"}).empty());
}

TEST(Formats, TheFirstFormatStillOpens) {
  const std::vector<Entry> entries =
      Must(ReadBaseline(SourcePath("tests/data/bench-1/bench.json")));
  ASSERT_EQ(entries.size(), 1);
  EXPECT_EQ(entries[0].compiler, "arm-none-eabi-gcc -O2");
  EXPECT_EQ(entries[0].scores[0].figures.size(), std::size(kMetrics));
  EXPECT_GT(entries[0].scores[0].by_function.at("PendSV_Handler"), 0);
  EXPECT_GT(entries[0].function_bytes.at("PendSV_Handler"), 0);
}

TEST(Formats, NamesStayText) {
  Results results = {.entries = {EntryOf("=cc <script>,\"x\"", 1, 2), EntryOf("b", 3, 4)}};
  results.entries[1].scores[0].by_function["<img>"] = 1;
  EXPECT_THAT(FormatPage(results), Not(testing::AnyOf(HasSubstr("<script"), HasSubstr("<img"))));
  EXPECT_THAT(FormatPage(results), HasSubstr("&lt;img&gt;"));
  EXPECT_THAT(FormatCsv(results), HasSubstr("cortex-m3,\"'=cc <script>,\"\"x\"\"\",tick-1,1,"));
}

TEST(Scenarios, EachFitsInAStoredSequence) {
  for (const Scenario& scenario : AllScenarios())
    EXPECT_LE(scenario.ToSequence().steps.size(), kMaxSequenceLength);
}

TEST(Scenarios, ARunThatLeavesThePathIsCaught) {
  const Scenario& scenario = AllScenarios()[1];
  std::vector<TimelineEvent> timeline;
  for (uint32_t number = 1; const ScenarioStep* step = scenario.StepAt(number); ++number) {
    timeline.push_back(
        {TimelineEvent::Kind::kCall, number, step->task, "", {step->op.action.code}});
    if (step->counted == ScenarioStep::Counted::kFromInterrupt)
      timeline.push_back({TimelineEvent::Kind::kInterrupt});
  }
  EXPECT_EQ(scenario.Departure(timeline), "");
  auto changed = timeline;
  changed[4].task = TaskId{0};
  EXPECT_THAT(scenario.Departure(changed), HasSubstr("at step 4, task 0 ran"));
  changed = timeline;
  changed.erase(changed.begin() + 3);
  EXPECT_EQ(scenario.Departure(changed), "step 3 took 0 interrupts");
  timeline.resize(4);
  EXPECT_EQ(scenario.Departure(timeline), "it ended at step 3");
}

}  // namespace
}  // namespace ctxfuzz::bench
