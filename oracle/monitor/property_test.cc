// The compiled tables against a direct reading of each pattern, on random traces.
#include "oracle/monitor/property.h"

#include <gmock/gmock.h>

#include "base/random.h"
#include "oracle/monitor/contracts.h"
#include "oracle/monitor/trace.h"
#include "tests/support.h"

namespace ctxfuzz::monitor {
namespace {

using testing::HasSubstr;

struct Line {
  std::string event;
  int64_t time;
};
using Lines = std::vector<Line>;

// Whether the first `end` lines break the property, by quantifying over positions.
bool Breaks(const Property& p, const Lines& trace, size_t end) {
  const auto is = [&](const Words& set, size_t i) { return HasWord(set, trace[i].event); };
  const auto count = [&](const Words& set, size_t from, size_t to) {
    int64_t n = 0;
    for (size_t i = from; i < to; ++i) n += is(set, i) ? 1 : 0;
    return n;
  };
  const size_t last = end - 1;
  // Whether no b came from `first` on, and the bound since the line before that is over.
  const auto overdue = [&](size_t first) {
    const int64_t passed = p.unit.empty()
                               ? trace[last].time - trace[std::max<size_t>(first, 1) - 1].time
                               : count({p.unit}, first, end);
    return count(p.b, first, last) == 0 && passed > p.bound;
  };
  if (p.pattern == Pattern::kNeverUntil) return is(p.b, last) && count(p.c, 0, last) == 0;
  if (p.pattern == Pattern::kRepeatedly && overdue(0)) return true;
  for (size_t i = 0; i < end; ++i) {
    const bool by_pattern[] = {
        false, i < last && is(p.a, i) && is(p.b, last) && count(p.c, i + 1, last) == 0,
        is(p.a, i) && overdue(i + 1), is(p.b, i) && overdue(i + 1),
        count(p.b, i, end) == 0 && count(p.a, i, end) > p.bound};
    if (by_pattern[static_cast<int>(p.pattern)]) return true;
  }
  return false;
}

// "LINE COMPONENT" of the violation, or "none".
std::string Outcome(const std::string& contracts, const std::string& trace) {
  const Model model = Must(CompileContracts(contracts, "test.props", {}));
  Monitor monitor({&model, 1});
  Must(TraceReader(monitor, "task").Feed(trace));
  if (!monitor.violation()) return "none";
  return fmt::format("{} {}", monitor.violation()->event.position,
                     monitor.violation()->rule->component);
}

TEST(Property, TablesAgreeWithTheDefinitions) {
  const Words names = {"p", "q", "r", "tick", "other"};
  const char* forms[] = {"Never({1}) UntilAfter({2})", "After({0}) Never({1}) UntilAfter({2})",
                         "After({0}) Eventually({1}) Within({3} {4})",
                         "Repeatedly({1}) Within({3} {4})",
                         "IfRepeatedly({0}) Repeatedly({1}) Within({3})"};
  int broken[5] = {};
  for (int seed = 0; seed < 4000; ++seed) {
    Random random(seed);
    const auto events = [&] {
      return random.Percent(75) ? Words{names[random.Below(4)]}
                                : Words{names[random.Below(4)], names[random.Below(4)]};
    };
    const Property p = {
        static_cast<Pattern>(seed % 5),  events(), events(), events(), random.Below(6),
        random.Percent(50) ? "" : "tick"};
    const std::string text = fmt::format(fmt::runtime(forms[seed % 5]), Join(p.a, "|"),
                                         Join(p.b, " | "), Join(p.c, "|"), p.bound, p.unit);
    Lines lines;
    std::string trace;
    std::string expected = "none";
    for (int64_t time = random.Below(100); lines.size() < 12; time += random.Below(3)) {
      lines.push_back({random.Pick(names), time});
      trace += fmt::format("{} time={}\n", lines.back().event, time);
      if (expected == "none" && Breaks(p, lines, lines.size())) {
        expected = fmt::format("{} ", lines.size());
        ++broken[seed % 5];
      }
    }
    ASSERT_EQ(Outcome(text, trace), expected) << text << "\n" << trace;
  }
  EXPECT_THAT(broken, testing::Each(testing::AllOf(testing::Gt(100), testing::Lt(700))));
}

constexpr char kSensor[] = R"(
After(reading) Never(reading) UntilAfter(sent)
component network
  assumes After(reading) Never(reading) UntilAfter(ack)
  guarantees After(reading) Never(reading) UntilAfter(sent)
  guarantees After(sent) Never(sent) UntilAfter(reading)
)";
constexpr char kPromise[] =
    "component sensor\nguarantees After(reading) Never(reading) UntilAfter(ack)";

TEST(Contracts, BlamesTheComponentWhoseAssumptionsHeld) {
  const std::string both = std::string(kSensor) + kPromise;
  EXPECT_EQ(Outcome(both, "reading\nsent\nack\nreading\nsent\n"), "none");
  EXPECT_EQ(Outcome(both, "reading\nreading\n"), "2 sensor");
  EXPECT_EQ(Outcome(both, "reading\nsent\nsent\n"), "3 network");
}

TEST(Contracts, ABrokenAssumptionVoidsTheGuarantees) {
  EXPECT_EQ(Outcome(kSensor, "reading\nsent\nreading\nsent\nsent\n"), "none");
}

TEST(Contracts, EachTaskHasItsOwnInstance) {
  const std::string trace = "take task=1\ntake task=2\ngive task=2\ntake task=1\n";
  EXPECT_EQ(Outcome("After(take) Never(take) UntilAfter(give)", trace), "2 ");
  EXPECT_EQ(Outcome("After(take) Never(take) UntilAfter(give) PerTask", trace), "4 ");
}

TEST(Contracts, RefusesLivenessInACircle) {
  const std::string circle =
      "component a\nassumes Repeatedly(y) Within(5)\nguarantees Repeatedly(x) Within(5)\n"
      "component b\nassumes Repeatedly(x) Within(5)\nguarantees Repeatedly(y) Within(5)\n";
  EXPECT_THAT(ErrorOf(CompileContracts(circle, "f", {})),
              testing::AllOf(HasSubstr("circle"), HasSubstr("line 3: a"), HasSubstr("line 6: b")));
  EXPECT_TRUE(
      CompileContracts(circle + "component c\nguarantees Repeatedly(y) Within(5)", "f", {}).ok());
  EXPECT_THAT(
      ErrorOf(CompileContracts("component a\nguarantees IfRepeatedly(x) Repeatedly(y) Within(2)\n"
                               "component b\nguarantees IfRepeatedly(y) Repeatedly(x) Within(2)",
                               "f", {})),
      HasSubstr("circle"));
  EXPECT_TRUE(CompileContracts("component a\nassumes Never(x) UntilAfter(y)\n"
                               "guarantees Never(y) UntilAfter(z)\ncomponent b\n"
                               "assumes Never(y) UntilAfter(z)\nguarantees Never(x) UntilAfter(y)",
                               "f", {})
                  .ok());
}

TEST(Contracts, ErrorsNameTheLine) {
  const std::pair<const char*, const char*> cases[] = {
      {"\nAfter(a) Eventually(b)", "f:2: a run ends, so liveness needs a bound"},
      {"# x\r\n\r\nNever(a UntilAfter(b)", "f:3: expected ')'"},
      {"guarantees Never(a) UntilAfter(b)", "f:1: a line `component NAME`"},
      {"Repeatedly(a) Within(n)", "f:1: the constant n has no value"},
      {"Sometimes(a)", "f:1: expected one of"},
      {"IfRepeatedly(a) Repeatedly(b) Within(99999999)", "at most 10000"}};
  for (const auto& [text, message] : cases) {
    EXPECT_THAT(ErrorOf(CompileContracts(text, "f", {})), HasSubstr(message));
  }
}

}  // namespace
}  // namespace ctxfuzz::monitor
