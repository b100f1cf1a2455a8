// Flattened tables against a direct walk through the modes, on random graphs.
#include <gmock/gmock.h>

#include <optional>

#include "base/random.h"
#include "oracle/monitor/dot_model.h"
#include "tests/support.h"

namespace ctxfuzz::monitor {
namespace {

constexpr size_t kStates = 6;
constexpr int kModes = 3;
const Words kEvents = {"a", "b", "c"};

// Nodes: the states, one history for each mode, and the initial marker. State i < kModes lies
// directly in mode i, and is the default of its history.
Graph RandomGraph(Random& random) {
  Graph graph;
  for (int i = 0; i < kModes; ++i) {
    graph.clusters.push_back({fmt::format("cluster_{}", i), "", random.Between(-1, i - 1)});
  }
  for (int i = 0; i < static_cast<int>(kStates); ++i) {
    graph.nodes.push_back({fmt::format("s{}", i), "", i < kModes ? i : random.Between(-1, 2)});
  }
  for (int i = 0; i < kModes; ++i) {
    graph.edges.push_back({graph.nodes.size(), static_cast<size_t>(i)});
    graph.nodes.push_back({fmt::format("__history_{}", i), "", i});
  }
  graph.nodes.push_back({"__init_s5"});
  for (const std::string& event : kEvents) {
    for (size_t i = 0; i < kStates; ++i) {
      if (random.Percent(70)) graph.edges.push_back({i, random.Below(kStates + kModes), event});
      if (i >= kModes || random.Percent(40)) continue;
      graph.edges.push_back({i, random.Below(kStates + kModes), event, graph.clusters[i].name});
    }
  }
  return graph;
}

// The innermost edge for the event.
std::optional<size_t> Head(const Graph& graph, size_t state, const std::string& event) {
  for (const Graph::Edge& edge : graph.edges) {
    if (edge.label == event && edge.ltail.empty() && edge.tail == state) return edge.head;
  }
  for (int mode = graph.nodes[state].cluster; mode >= 0; mode = graph.clusters[mode].parent) {
    for (const Graph::Edge& edge : graph.edges) {
      if (edge.label == event && edge.ltail == graph.clusters[mode].name) return edge.head;
    }
  }
  return std::nullopt;
}

// The latest of the states so far that lies in the mode, or else the default.
size_t Remembered(const Graph& graph, const std::vector<size_t>& visited, int wanted) {
  for (auto state = visited.rbegin(); state != visited.rend(); ++state) {
    for (int mode = graph.nodes[*state].cluster; mode >= 0; mode = graph.clusters[mode].parent) {
      if (mode == wanted) return *state;
    }
  }
  return wanted;
}

TEST(Modes, FlatTablesAgreeWithAWalkThroughTheGraph) {
  int returns = 0;
  int violations = 0;
  for (int seed = 0; seed < 600; ++seed) {
    Random random(seed);
    const Graph graph = RandomGraph(random);
    Automaton automaton = Must(CompileGraph(graph, {})).rules[0].automaton;
    std::vector<size_t> visited = {5};
    uint32_t flat = 0;
    for (int step = 0; step < 40; ++step) {
      const uint32_t event = random.Below(automaton.events.size());
      const std::optional<size_t> head = Head(graph, visited.back(), automaton.events[event]);
      const Transition* transition = automaton.Find(flat, event);
      ASSERT_EQ(transition != nullptr, head.has_value()) << "seed " << seed;
      violations += head ? 0 : 1;
      if (!head) continue;
      returns += *head >= kStates ? 1 : 0;
      visited.push_back(*head < kStates ? *head
                                        : Remembered(graph, visited, graph.nodes[*head].cluster));
      flat = transition->to;
      ASSERT_EQ(automaton.states[flat].name, graph.nodes[visited.back()].name) << "seed " << seed;
    }
  }
  EXPECT_GT(returns, 1000);
  EXPECT_GT(violations, 1000);
}

}  // namespace
}  // namespace ctxfuzz::monitor
