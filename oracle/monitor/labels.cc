#include "oracle/monitor/labels.h"

#include <algorithm>
#include <optional>

namespace ctxfuzz::monitor {
namespace {

std::optional<Relation> TakeRelation(Scanner& scanner) {
  using enum Relation;
  // The longer spellings first.
  for (const Relation relation : {kAtMost, kAtLeast, kEqual, kUnequal, kLess, kGreater}) {
    if (scanner.Take(Spelling(relation))) return relation;
  }
  return std::nullopt;
}

}  // namespace

Result<uint32_t> LabelParser::ParseVariable(Scanner& scanner) {
  ASSIGN_OR_RETURN(const std::string name, scanner.ExpectName("a variable"));
  std::vector<Variable>& variables = automaton_.variables;
  const size_t index = std::ranges::find(variables, name, &Variable::name) - variables.begin();
  if (index == kMaxVariables) return Fail("a model may have at most {} variables", kMaxVariables);
  if (index == variables.size()) variables.push_back({name});
  return static_cast<uint32_t>(index);
}

Result<std::vector<Comparison>> LabelParser::ParseConjunction(Scanner& scanner) {
  std::vector<Comparison> all;
  do {
    ASSIGN_OR_RETURN(const uint32_t variable, ParseVariable(scanner));
    const std::optional<Relation> relation = TakeRelation(scanner);
    if (!relation) return scanner.Expected("one of < <= == != >= >");
    ASSIGN_OR_RETURN(const int64_t constant, scanner.ExpectNumber(constants_));
    if (scanner.TakeWord("ticks") || scanner.TakeWord("tick")) {
      automaton_.variables[variable].clock = true;
      automaton_.variables[variable].counts = "tick";
    }
    all.push_back({variable, *relation, constant});
  } while (scanner.Take("&&"));
  return all;
}

Result<Transition> LabelParser::ParseEdge(std::string_view line) {
  Scanner scanner(line);
  ASSIGN_OR_RETURN(const std::string event, scanner.ExpectName("an event"));
  const auto [entry, added] = events_.emplace(event, events_.size());
  if (added) automaton_.events.push_back(event);
  Transition transition = {.event = entry->second, .label = std::string(line)};
  while (scanner.Take(";") && !scanner.AtEnd()) {
    if (scanner.TakeWord("reset")) {
      RETURN_IF_ERROR(scanner.Expect("("));
      ASSIGN_OR_RETURN(const uint32_t clock, ParseVariable(scanner));
      RETURN_IF_ERROR(scanner.Expect(")"));
      automaton_.variables[clock].clock = true;
      transition.resets.push_back(clock);
      continue;
    }
    if (!transition.guard.empty()) return Fail("an event has one guard. Join two with &&");
    do {
      ASSIGN_OR_RETURN(transition.guard.emplace_back(), ParseConjunction(scanner));
    } while (scanner.Take("||"));
  }
  if (!scanner.AtEnd()) return scanner.Expected("';', or \\n between events,");
  return transition;
}

Result<std::vector<Comparison>> LabelParser::ParseInvariant(std::string_view line) {
  Scanner scanner(line);
  if (Scanner ahead = scanner; ahead.TakeName().empty() || !TakeRelation(ahead)) {
    return std::vector<Comparison>();
  }
  ASSIGN_OR_RETURN(std::vector<Comparison> all, ParseConjunction(scanner));
  RETURN_IF_ERROR(scanner.ExpectEnd());
  for (Comparison& bound : all) {
    if (bound.relation > Relation::kAtMost) return Fail("an invariant bounds a clock with < or <=");
    if (std::exchange(bound.relation, Relation::kAtMost) == Relation::kLess) --bound.constant;
    automaton_.variables[bound.variable].clock = true;
  }
  return all;
}

}  // namespace ctxfuzz::monitor
