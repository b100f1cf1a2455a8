#include "oracle/monitor/dot_model.h"

#include <algorithm>

#include "oracle/monitor/labels.h"
#include "oracle/monitor/modes.h"

namespace ctxfuzz::monitor {
namespace {

constexpr std::string_view kInitial = "__init_";
constexpr std::string_view kHistory = "__history";

// The graph's nodes are the first places, and its clusters the rest.
class Compiler {
 public:
  Compiler(const Graph& graph, Automaton& automaton, ConstantTable& constants)
      : graph_(graph), automaton_(automaton), parser_(automaton, constants) {}

  Status Compile() {
    for (const Graph::Node& node : graph_.nodes) {
      RETURN_IF_ERROR(AddPlace(node.name, node.label, node.cluster));
    }
    for (const Graph::Cluster& cluster : graph_.clusters) {
      RETURN_IF_ERROR(AddPlace(cluster.name, cluster.label, cluster.parent));
    }
    ASSIGN_OR_RETURN(const size_t initial, FindInitial());
    for (const Graph::Edge& edge : graph_.edges) RETURN_IF_ERROR(AddEdge(edge));
    for (size_t node = 0; node < graph_.nodes.size(); ++node) {
      if (Is(node, kHistory)) RETURN_IF_ERROR(CompleteHistory(node, initial));
    }
    if (automaton_.events.empty()) return graph_.ErrorAt({"digraph"}, "no edge has an event");
    const Status flattened = Flatten(places_, initial, automaton_);
    return flattened.ok() ? Ok() : Fail("{}: {}", graph_.file, flattened.error().message);
  }

 private:
  bool Is(size_t node, std::string_view kind) const { return places_[node].name.starts_with(kind); }
  bool IsState(size_t node) const { return !Is(node, kInitial) && !Is(node, kHistory); }

  Status AddPlace(const std::string& name, const std::string& label, int cluster) {
    Place& place = places_.emplace_back(Place{name});
    if (cluster != Graph::kTop) place.mode = graph_.nodes.size() + cluster;
    for (const std::string& line : LabelLines(label)) {
      const auto bounds = parser_.ParseInvariant(line);
      if (!bounds.ok()) return graph_.ErrorAt({line, name}, bounds.error().message);
      place.invariant.insert(place.invariant.end(), bounds->begin(), bounds->end());
    }
    return Ok();
  }

  // The state that the __init_ node points to, or with no edge the one that it names.
  Result<size_t> FindInitial() const {
    std::optional<size_t> initial;
    for (size_t marker = 0; marker < graph_.nodes.size(); ++marker) {
      if (!Is(marker, kInitial)) continue;
      const std::string& name = places_[marker].name;
      const auto edges = std::ranges::count(graph_.edges, marker, &Graph::Edge::tail);
      if (initial || edges > 1) return graph_.ErrorAt({name}, "there are two initial states");
      initial = edges == 1 ? std::ranges::find(graph_.edges, marker, &Graph::Edge::tail)->head
                           : std::ranges::find(graph_.nodes, name.substr(kInitial.size()),
                                               &Graph::Node::name) -
                                 graph_.nodes.begin();
      if (*initial == graph_.nodes.size() || !IsState(*initial)) {
        return graph_.ErrorAt({name}, fmt::format("{} does not lead to a state", name));
      }
    }
    if (initial) return *initial;
    return graph_.ErrorAt({"digraph"}, "there is no initial state. Add __init_STATE -> STATE");
  }

  Result<size_t> SourceOf(const Graph::Edge& edge) const {
    if (edge.ltail.empty()) return edge.tail;
    for (std::optional<size_t> mode = places_[edge.tail].mode; mode; mode = places_[*mode].mode) {
      if (places_[*mode].name == edge.ltail) return *mode;
    }
    return Fail("'{}' is not inside a cluster named '{}'", places_[edge.tail].name, edge.ltail);
  }

  Status AddEdge(const Graph::Edge& edge) {
    if (Is(edge.tail, kInitial)) return Ok();
    const std::string& tail = places_[edge.tail].name;
    const std::string& head = places_[edge.head].name;
    const auto error = [&](const std::string& clue, const std::string& message) {
      return graph_.ErrorAt({clue, tail, "->", head}, message);
    };
    const Words lines = LabelLines(edge.label);
    if (Is(edge.head, kInitial)) return error(head, "an edge cannot lead to " + head);
    if (Is(edge.tail, kHistory) && edge.ltail.empty()) {
      if (lines.empty() && !std::exchange(places_[edge.tail].fallback, edge.head)) return Ok();
      return error(tail, "a history has at most one edge out, with no label: to its default");
    }
    if (lines.empty())
      return error("->", fmt::format("{} -> {} has no event as its label", tail, head));
    const Result<size_t> source = SourceOf(edge);
    if (!source.ok()) return error(edge.ltail, source.error().message);
    for (const std::string& line : lines) {
      Result<Transition> transition = parser_.ParseEdge(line);
      if (!transition.ok()) return error(line, transition.error().message);
      transition->to = edge.head;
      if (places_[*source].transitions.emplace(transition->event, *transition).second) continue;
      const std::string& event = automaton_.events[transition->event];
      return graph_.ErrorAt(
          {event, tail, "->"},
          fmt::format("'{}' has two edges for the event '{}'", places_[*source].name, event));
    }
    return Ok();
  }

  // Without a default of its own: the initial state if the mode holds that, or else its first.
  Status CompleteHistory(size_t node, size_t initial) {
    Place& history = places_[node];
    const auto fits = [&](size_t state) {
      return history.mode && IsState(state) && IsInside(places_, state, *history.mode);
    };
    if (!history.fallback && fits(initial)) history.fallback = initial;
    for (size_t state = 0; !history.fallback && state < graph_.nodes.size(); ++state) {
      if (fits(state)) history.fallback = state;
    }
    if (history.fallback && fits(*history.fallback)) return Ok();
    return graph_.ErrorAt({history.name},
                          history.name + " must be inside a cluster, with its default state");
  }

  const Graph& graph_;
  Automaton& automaton_;
  LabelParser parser_;
  std::vector<Place> places_;
};

// The words of a graph attribute.
Words Listed(const Graph& graph, const std::string& attribute) {
  if (!graph.attributes.contains(attribute)) return {};
  const std::string text = Join(LabelLines(graph.attributes.at(attribute)), " ");
  Words words = Split(ReplaceAll(ReplaceAll(text, ",", " "), "\t", " "), ' ');
  std::erase(words, "");
  return words;
}

}  // namespace

Result<Model> CompileGraph(const Graph& graph, const ModelOptions& options) {
  Model model = {.title = Join(Listed(graph, "violation"), " "), .rules = {{}}};
  Automaton& automaton = model.rules[0].automaton;

  const std::string scope = Lowercase(Join(Listed(graph, "scope"), " "));
  if (!HasWord({"", "global", "task"}, scope)) {
    return graph.ErrorAt({"scope"}, R"(scope is "global" or "task")");
  }
  automaton.per_task = options.per_task || scope == "task";

  ConstantTable constants;
  for (const std::string& word : Listed(graph, "constants")) {
    const Status parsed = ParseConstant(word, constants.given);
    if (!parsed.ok()) return graph.ErrorAt({word}, parsed.error().message);
  }
  for (const auto& [name, value] : options.constants) constants.given[name] = value;

  for (const std::string& word : Listed(graph, "events")) {
    const Words sides = Split(word, '=');
    if (sides.size() != 2 || HasWord(sides, "")) {
      return graph.ErrorAt({word}, fmt::format("'{}' is not NAME=EVENT", word));
    }
    model.aliases[sides[0]] = sides[1];
  }
  RETURN_IF_ERROR(Compiler(graph, automaton, constants).Compile());
  model.constants = constants.used;
  return model;
}

}  // namespace ctxfuzz::monitor
