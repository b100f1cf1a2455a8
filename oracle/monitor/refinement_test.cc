#include "oracle/monitor/refinement.h"

#include <gmock/gmock.h>

#include "base/random.h"
#include "oracle/monitor/dot_model.h"
#include "oracle/monitor/trace.h"
#include "tests/support.h"

namespace ctxfuzz::monitor {
namespace {

const Words kConstraints = {"", "", "", ";reset(clk)", ";clk > 1;reset(clk)", ";v == 1 || v > 2"};

// Three states, of which some have an invariant, with each edge on a and b.
Graph RandomAutomaton(Random& random) {
  Graph graph;
  for (size_t i = 0; i < 3; ++i) {
    graph.nodes.push_back({fmt::format("s{}", i), i == 2 || random.Percent(20) ? "clk < 3" : ""});
    for (const char* event : {"a", "b"}) {
      graph.edges.push_back({i, random.Below(3), event + random.Pick(kConstraints)});
    }
  }
  graph.nodes.push_back({"__init_s0"});
  return graph;
}

bool Accepts(const Model& model, const Words& lines) {
  Monitor monitor({&model, 1});
  Must(TraceReader(monitor, "task").Feed(Join(lines, "\n") + "\n"));
  return !monitor.violation();
}

TEST(Refinement, CounterexamplesAreRealAndRandomTracesFindNoOthers) {
  int refinements = 0;
  int counterexamples = 0;
  for (int seed = 0; seed < 120; ++seed) {
    Random random(seed);
    Graph graph = RandomAutomaton(random);
    const Model a = Must(CompileGraph(graph, {}));
    Graph::Edge& changed = graph.edges[random.Below(graph.edges.size())];
    changed.label = changed.label[0] + random.Pick(kConstraints);
    const Model b = Must(CompileGraph(graph, {}));
    const auto trace = Must(FindCounterexample({&a.rules[0].automaton}, {&b.rules[0].automaton}));
    ++(trace ? counterexamples : refinements);
    if (trace) {
      ASSERT_TRUE(Accepts(a, *trace) && !Accepts(b, *trace)) << seed << Join(*trace, "\n");
    }
    for (int attempt = 0; attempt < 30 && !trace; ++attempt) {
      Words lines;
      for (int time = 0; lines.size() < 5; time += random.Between(0, 2)) {
        lines.push_back(
            fmt::format("{} time={} v={}", "abz"[random.Below(3)], time, random.Below(4)));
      }
      ASSERT_TRUE(!Accepts(a, lines) || Accepts(b, lines)) << seed << Join(lines, "\n");
    }
  }
  EXPECT_GT(refinements, 20);
  EXPECT_GT(counterexamples, 15);
}

}  // namespace
}  // namespace ctxfuzz::monitor
