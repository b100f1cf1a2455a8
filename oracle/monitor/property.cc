#include "oracle/monitor/property.h"

#include <optional>

namespace ctxfuzz::monitor {
namespace {

// IfRepeatedly counts in its states.
constexpr int64_t kMaxRepeats = 10'000;
constexpr size_t kMaxAlternatives = 32;

struct Shape {
  Pattern pattern;
  const char* a;  // The operator that takes it, or null.
  const char* b;
  const char* c;
};

constexpr Shape kShapes[] = {
    {Pattern::kNeverUntil, nullptr, "Never", "UntilAfter"},
    {Pattern::kAfterNeverUntil, "After", "Never", "UntilAfter"},
    {Pattern::kEventually, "After", "Eventually", nullptr},
    {Pattern::kRepeatedly, nullptr, "Repeatedly", nullptr},
    {Pattern::kIfRepeatedly, "IfRepeatedly", "Repeatedly", nullptr},
};

Result<Words> ParseEvents(Scanner& scanner) {
  Words events;
  RETURN_IF_ERROR(scanner.Expect("("));
  do {
    ASSIGN_OR_RETURN(events.emplace_back(), scanner.ExpectName("an event"));
    if (events.size() > kMaxAlternatives)
      return Fail("at most {} events fit in one (...)", kMaxAlternatives);
  } while (scanner.Take("|"));
  RETURN_IF_ERROR(scanner.Expect(")"));
  return events;
}

Result<Property> ParsePattern(Scanner& scanner) {
  for (const Shape& shape : kShapes) {
    Scanner attempt = scanner;
    Property property = {shape.pattern};
    bool matches = true;
    for (const auto& [name, events] :
         {std::pair(shape.a, &property.a), std::pair(shape.b, &property.b),
          std::pair(shape.c, &property.c)}) {
      if (name == nullptr) continue;
      matches = matches && attempt.TakeWord(name);
      if (!matches) break;
      ASSIGN_OR_RETURN(*events, ParseEvents(attempt));
    }
    if (!matches) continue;
    scanner = attempt;
    return property;
  }
  return scanner.Expected(
      "one of After(a) Never(b) UntilAfter(c), Never(a) UntilAfter(b), After(a) Eventually(b), "
      "Repeatedly(a) and IfRepeatedly(a) Repeatedly(b)");
}

Status ParseBound(Scanner& scanner, ConstantTable& constants, Property& property) {
  if (!scanner.TakeWord("Within")) {
    return Fail("a run ends, so liveness needs a bound. Add one, such as Within(500)");
  }
  RETURN_IF_ERROR(scanner.Expect("("));
  ASSIGN_OR_RETURN(property.bound, scanner.ExpectNumber(constants));
  if (property.bound < 0) return Fail("a bound cannot be negative");
  if (!scanner.TakeWord("instructions")) {
    property.unit = scanner.TakeWord("ticks") ? "tick" : scanner.TakeName();
  }
  if (property.pattern == Pattern::kIfRepeatedly &&
      (!property.unit.empty() || property.bound > kMaxRepeats)) {
    return Fail("the bound of IfRepeatedly(a) is a number of a's, with no unit and at most {}",
                kMaxRepeats);
  }
  return scanner.Expect(")");
}

// What an event does in a state: the next state, and whether the clock starts again.
struct Move {
  uint32_t to;
  bool resets = false;
};

// The states of the two-state patterns.
constexpr uint32_t kFirst = 0;
constexpr uint32_t kSecond = 1;

std::optional<Move> MoveOf(const Property& property, uint32_t state, const std::string& event) {
  const bool a = HasWord(property.a, event);
  const bool b = HasWord(property.b, event);
  const bool c = HasWord(property.c, event);
  switch (property.pattern) {
    case Pattern::kNeverUntil:
      if (state == kFirst && b) return std::nullopt;
      return Move{c ? kSecond : state};
    case Pattern::kAfterNeverUntil:
      if (state == kSecond && b) return std::nullopt;
      return Move{a ? kSecond : c ? kFirst : state};
    case Pattern::kEventually:
      // The oldest a that still waits sets the deadline.
      return Move{a ? kSecond : kFirst, a && (state == kFirst || b)};
    case Pattern::kRepeatedly:
      return Move{kFirst, true};
    case Pattern::kIfRepeatedly:
      if (!b && state == property.bound) return std::nullopt;
      return Move{b ? 0 : state + 1};
  }
  return std::nullopt;
}

std::vector<State> StatesOf(const Property& property) {
  const State waiting = {"waiting", "", {{0, Relation::kAtMost, property.bound}}};
  switch (property.pattern) {
    case Pattern::kNeverUntil:
      return {{"forbidden"}, {"allowed"}};
    case Pattern::kAfterNeverUntil:
      return {{"allowed"}, {"forbidden"}};
    case Pattern::kEventually:
      return {{"idle"}, waiting};
    case Pattern::kRepeatedly:
      return {waiting};
    case Pattern::kIfRepeatedly:
      break;
  }
  std::vector<State> states;
  for (int64_t i = 0; i <= property.bound; ++i) states.push_back({fmt::format("unanswered_{}", i)});
  return states;
}

}  // namespace

Result<Property> ParseProperty(Scanner& scanner, ConstantTable& constants) {
  ASSIGN_OR_RETURN(Property property, ParsePattern(scanner));
  if (property.liveness()) RETURN_IF_ERROR(ParseBound(scanner, constants, property));
  property.per_task = scanner.TakeWord("PerTask");
  RETURN_IF_ERROR(scanner.ExpectEnd());
  return property;
}

Automaton CompileProperty(const Property& property) {
  Automaton automaton = {.states = StatesOf(property), .per_task = property.per_task};
  for (const Words* events : {&property.a, &property.b, &property.c}) {
    for (const std::string& event : *events) Intern(automaton.events, event);
  }
  if (!automaton.states.back().invariant.empty())
    automaton.variables = {{"clk", true, property.unit}};
  for (uint32_t state = 0; state < automaton.states.size(); ++state) {
    for (uint32_t event = 0; event < automaton.events.size(); ++event) {
      const std::string& name = automaton.events[event];
      const std::optional<Move> move = MoveOf(property, state, name);
      if (!move) continue;
      automaton.transitions.push_back({state,
                                       event,
                                       move->to,
                                       {},
                                       std::vector<uint32_t>(move->resets ? 1 : 0),
                                       name + (move->resets ? ";reset(clk)" : "")});
    }
  }
  CHECK(automaton.Tabulate().ok());
  return automaton;
}

}  // namespace ctxfuzz::monitor
