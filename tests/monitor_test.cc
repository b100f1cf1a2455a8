// `ctxfuzz monitor` on recorded traces, with models read through Graphviz.
#include <gmock/gmock.h>

#include "base/process.h"
#include "tests/program.h"

namespace ctxfuzz {
namespace {

using testing::HasSubstr;

constexpr char kLock[] = R"dot(// A lock that is held briefly.
digraph { node [shape=circle]
  __init_free -> free
  /* free -> held [label="never"] */
  free -> held [label="take;reset(clk)"]; held -> free [label="give\ndrop;owner == 1 || clk > 5"]
  held [label="held\nclk < LIMIT()"]
})dot";

Invocation CheckTrace(const std::string& model, const std::string& trace, Words more = {}) {
  const Scratch scratch;
  more.insert(more.begin(), {"monitor", "--json", scratch.Write("a model.dot", model),
                             scratch.Write("a trace", trace)});
  return Ctxfuzz(scratch, more);
}

TEST(MonitorCommand, AFindingHasItsLineStateAndEvent) {
  for (const std::string& model :
       {std::string(kLock), "\xef\xbb\xbf" + ReplaceAll(kLock, "\n", "\r\n"),
        ReplaceAll(kLock, "\n", "\r"), ReplaceAll(kLock, "take", "take\xc2\xa0")}) {
    const Invocation run =
        CheckTrace(model, "# start\ntake time=1\nother\ntake\n", {"--set", "LIMIT=9"});
    EXPECT_EQ(run.status, 1);
    const auto finding = run.Json()["findings"][0];
    EXPECT_EQ(finding["kind"], "monitor");
    EXPECT_EQ(finding["line"], 4);
    EXPECT_EQ(finding["state"], "held");
    EXPECT_EQ(finding["event"], "take");
  }
}

TEST(MonitorCommand, GuardsAndInvariantsHoldToTheUnit) {
  const std::pair<const char*, int> cases[] = {{"take time=100\ngive time=108", 0},
                                               {"take time=100\ngive time=109", 1},
                                               {"take time=0\ndrop owner=1", 0},
                                               {"take time=0\ndrop owner=0 time=5", 1},
                                               {"take time=0\ndrop owner=0 time=6", 0},
                                               {"take time=0\ndrop", 2},
                                               {"take\ngive", 3},
                                               {"other", 3},
                                               {"", 3}};
  for (const auto& [trace, status] : cases) {
    EXPECT_EQ(CheckTrace(kLock, trace, {"--set", "LIMIT=9"}).status, status) << trace;
  }
}

TEST(MonitorCommand, AClockCanCountTicks) {
  const std::string model = ReplaceAll(kLock, "LIMIT()", "2 ticks");
  EXPECT_EQ(CheckTrace(model, "tick\ntake time=0\ntick time=900\ngive\ntick").status, 0);
  EXPECT_EQ(CheckTrace(model, "take\ntick\ntick").Json()["findings"][0]["line"], 3);
}

TEST(MonitorCommand, HistoryReturnsToWhereTheModeWasLeft) {
  const std::string model = R"(digraph {
      subgraph cluster_thread { __history_thread; subgraph cluster_inner { a; b } }
      __init_a -> a; a -> b [label=go]; b -> a [label=back]
      a -> handler [label=irq ltail=cluster_thread]; handler -> __history_thread [label=ret] })";
  EXPECT_EQ(CheckTrace(model, "go\nirq\nret\nback\nirq\nret\ngo").status, 0);
  EXPECT_EQ(CheckTrace(model, "go\nirq\nret\ngo").Json()["findings"][0]["state"], "b");
}

TEST(MonitorCommand, ABadModelGetsAMessageWithItsLine) {
  const std::pair<const char*, const char*> cases[] = {
      {"a -> b [label=x]\na -> a [label=x]\nb -> a [label=x]", ":4: 'a' has two edges for"},
      {"a -> b [label=x]\nb -> a\n", ":4: b -> a has no event"},
      {"a -> b [label=\"x;clk <\"]\n", ":3: expected a number"},
      {"a -> b [label=\"x;v < n\"]\n", ":3: the constant n has no value. Give it with --set"},
      {"a -> b [label=x]\n__init_b -> b", ":4: there are two initial states"},
      {"a -> b [label=x ltail=cluster_c]", ":3: 'a' is not inside"},
      {"a -> b [label=x]\nb [label=\"b\\nclk > 3\"]", ":4: an invariant bounds a clock"},
      {"subgraph cluster_x { a }\nsubgraph cluster_y { a }", "is in both"},
      {"\na -> [", ":4: syntax error"}};
  for (const auto& [body, message] : cases) {
    const Invocation run = CheckTrace(fmt::format("digraph {{\n__init_a -> a\n{}\n}}", body), "x");
    EXPECT_EQ(run.status, 2) << body;
    EXPECT_THAT(run.err, HasSubstr(message));
  }
  EXPECT_THAT(CheckTrace(kLock, "", {"--set", "LIMIT=1", "--set", "limt=2"}).err,
              HasSubstr("Did you mean 'LIMIT'?"));
}

TEST(MonitorCommand, ACounterexampleToRefinementIsATraceThatTellsTheModelsApart) {
  const Scratch scratch;
  const std::string strict = scratch.Write("strict.dot", ReplaceAll(kLock, "LIMIT()", "7"));
  const std::string loose = scratch.Write("loose.dot", ReplaceAll(kLock, "LIMIT()", "9"));
  EXPECT_EQ(Ctxfuzz(scratch, {"monitor", "--refines", strict, loose}).status, 0);
  const Invocation run = Ctxfuzz(scratch, {"monitor", "--refines", loose, strict, "--json"});
  ASSERT_EQ(run.status, 1);
  const std::string trace =
      scratch.Write("trace", run.Json()["findings"][0]["counterexample"].get<std::string>());
  EXPECT_EQ(Ctxfuzz(scratch, {"monitor", loose, trace}).status, 0);
  EXPECT_EQ(Ctxfuzz(scratch, {"monitor", strict, trace}).status, 1);
}

TEST(MonitorCommand, TheCHeaderGivesTheSameVerdictsOnArm) {
  const Scratch scratch;
  const std::string model = scratch.Write("lock.dot", kLock);
  scratch.Write("lock.h", Ctxfuzz(scratch, {"monitor", "--emit-c", model, "--set", "LIMIT=9"}).out);
  const std::string test =
      scratch.Write("test.c", Must(ReadFile(SourcePath("tests/data/emitted_lock.c"))));
  const ProcessResult strict = Must(RunProcess({"arm-none-eabi-gcc", "-std=c99", "-Wall", "-Wextra",
                                                "-pedantic", "-Werror", "-fsyntax-only", test}));
  EXPECT_TRUE(strict.succeeded()) << strict.err;
  const Invocation run = Ctxfuzz(scratch, {"check", test, "--cc", "arm-none-eabi-gcc -O2"});
  EXPECT_EQ(run.status, 0) << run.out << run.err;
}

}  // namespace
}  // namespace ctxfuzz
