#include "oracle/monitor/vacuity.h"

#include <algorithm>
#include <cctype>

#include "base/spelling.h"

namespace ctxfuzz::monitor {
namespace {

using Marks = std::span<const uint8_t>;

constexpr size_t kMostListed = 8;
// Shorter names are a letter away from too many others.
constexpr size_t kShortestTypo = 4;

// One slip of the keyboard: two letters swapped, one doubled, or one changed, added or left out
// inside a word. Names that are meant to differ do so at a word's ends: lock and block, read and
// ready, uart_rx and uart_tx.
bool IsTypoOf(std::string_view a, std::string_view b) {
  if (a.size() < b.size()) std::swap(a, b);
  if (a.size() < kShortestTypo || a.size() > b.size() + 1 || a == b) return false;
  const size_t at = std::ranges::mismatch(a, b).in1 - a.begin();
  const auto letter = [&](size_t i) {
    return i < a.size() && std::isalpha(static_cast<uint8_t>(a[i])) != 0;
  };
  const bool inside =
      at > 0 && letter(at - 1) && letter(at + 1) && std::isdigit(static_cast<uint8_t>(a[at])) == 0;
  if (a.size() != b.size()) {
    return a.substr(at + 1) == b.substr(at) &&
           (inside || (at > 0 && letter(at) && a[at] == a[at - 1]));
  }
  if (a.substr(at + 1) == b.substr(at + 1)) return inside;
  return letter(at) && letter(at + 1) && a[at] == b[at + 1] && a[at + 1] == b[at] &&
         a.substr(at + 2) == b.substr(at + 2);
}

std::string Quoted(Words events, std::string_view separator) {
  const bool cut = events.size() > kMostListed;
  events.resize(std::min(events.size(), kMostListed));
  return "'" + Join(events, fmt::format("'{}'", separator)) + (cut ? "', ..." : "'");
}

std::string NeverOccurred(const Words& events, const Words& occurred) {
  const std::string text = Quoted(events, " or ") + " never occurred";
  return occurred.empty() ? text
                          : fmt::format("{}, and the nearest that did is '{}'", text,
                                        Nearest(events[0], occurred));
}

Words EventsOf(const Model& model) {
  Words events;
  for (const Rule& rule : model.rules) {
    for (const std::string& event : rule.automaton.events) Intern(events, event);
  }
  return events;
}

// Whether some event could be refused in `state`.
bool Refuses(const Automaton& automaton, uint32_t state) {
  for (uint32_t event = 0; event < automaton.events.size(); ++event) {
    const Transition* transition = automaton.Find(state, event);
    if (transition == nullptr || !transition->guard.empty()) return true;
  }
  return false;
}

// The events of the transitions that are `wanted`, or none if one of those was taken.
template <typename Wanted>
Words Awaited(const Automaton& automaton, Marks marks, const Wanted& wanted) {
  Words events;
  for (size_t i = 0; i < marks.size(); ++i) {
    if (!wanted(automaton.transitions[i])) continue;
    if (marks[i] != 0) return {};
    Intern(events, automaton.events[automaton.transitions[i].event]);
  }
  return events;
}

// The events of which one had to occur, at the right moment, for the rule to be tested.
Words MissingTriggers(const Automaton& automaton, Marks marks) {
  if (!Refuses(automaton, 0) && automaton.states[0].invariant.empty()) {
    const auto leaves = [](const Transition& t) { return t.from == 0 && t.to != 0; };
    if (Words events = Awaited(automaton, marks, leaves); !events.empty()) return events;
  }
  for (uint32_t state = 0; state < automaton.states.size(); ++state) {
    if (Refuses(automaton, state)) return {};
  }
  // Only a deadline can break it, and one that is still open at the end shows nothing.
  return Awaited(automaton, marks, [&](const Transition& t) {
    return !automaton.states[t.from].invariant.empty() && (t.to != t.from || !t.resets.empty());
  });
}

// Empty if the rule was tested.
std::string WhyVacuous(const Rule& rule, Marks marks, const Words& occurred, bool of_trace) {
  const auto happened = [&](const std::string& event) { return HasWord(occurred, event); };
  const Words triggers = MissingTriggers(rule.automaton, marks);
  if (std::ranges::any_of(triggers, happened)) {
    return Quoted(triggers, " or ") + " never occurred where it would have counted";
  }
  if (!triggers.empty()) return NeverOccurred(triggers, occurred);
  // On the emulator, `marks` does not show whether there were ticks.
  for (const Variable& variable : rule.automaton.variables) {
    if (!of_trace || variable.counts.empty() || happened(variable.counts)) continue;
    return "its clock stood still: " + NeverOccurred({variable.counts}, occurred);
  }
  return "";
}

// `marks` is of this model alone.
void RecordModel(const Model& model, Marks marks, const std::optional<Words>& trace_names,
                 Ledger& ledger) {
  std::vector<Marks> marks_by_rule;
  Words occurred = trace_names.value_or(Words());
  for (const Rule& rule : model.rules) {
    const std::vector<Transition>& transitions = rule.automaton.transitions;
    for (size_t i = 0; i < transitions.size(); ++i) {
      if (marks[i] != 0) Intern(occurred, rule.automaton.events[transitions[i].event]);
    }
    marks_by_rule.push_back(marks.first(transitions.size()));
    marks = marks.subspan(transitions.size());
  }
  Words absent = EventsOf(model);
  const bool unseen = std::erase_if(absent, [&](auto& e) { return HasWord(occurred, e); }) == 0;
  const bool moved = std::ranges::any_of(
      marks_by_rule, [](Marks own) { return std::ranges::count(own, 0) != std::ssize(own); });

  Words reasons;
  for (size_t i = 0; i < model.rules.size(); ++i) {
    const Rule& rule = model.rules[i];
    const std::string why = WhyVacuous(rule, marks_by_rule[i], occurred, trace_names.has_value());
    // An assumption can only excuse a violation, so one that is untested hides none.
    if (why.empty() || rule.assumed) continue;
    reasons.push_back(rule.text.empty() ? why
                                        : fmt::format("{} was never tested: {}", rule.text, why));
  }
  if (reasons.empty() && trace_names) reasons = DescribeTypos(model, *trace_names);
  // On the emulator, a property that only forbids is tested even if none of its events occurs.
  if (reasons.empty() && !moved && (trace_names || model.rules[0].text.empty())) {
    reasons = {unseen ? NeverOccurred(absent, occurred) : "its state never became known"};
  }
  if (!reasons.empty()) {
    ledger.Skip({Topic::kMonitor, model.name}, Join(reasons, "; "));
  } else if (!absent.empty()) {
    ledger.AddGap(fmt::format("monitor {}: {} never occurred", model.name, Quoted(absent, ", ")));
  }
}

}  // namespace

void RecordVacuity(std::span<const Model> models, Marks marks, Ledger& ledger,
                   const std::optional<Words>& trace_names) {
  for (const Model& model : models) {
    size_t count = 0;
    for (const Rule& rule : model.rules) count += rule.automaton.transitions.size();
    RecordModel(model, marks.first(count), trace_names, ledger);
    marks = marks.subspan(count);
  }
}

Words DescribeTypos(const Model& model, const Words& trace_names) {
  Words sentences;
  for (const std::string& event : EventsOf(model)) {
    if (HasWord(trace_names, event) || model.aliases.contains(event)) continue;
    const auto meant = std::ranges::find_if(trace_names, [&](const std::string& name) {
      return IsTypoOf(Lowercase(event), Lowercase(name));
    });
    if (meant != trace_names.end()) sentences.push_back(NeverOccurred({event}, {*meant}));
  }
  return sentences;
}

}  // namespace ctxfuzz::monitor
