#include "fuzz/monitor/emit_c.h"

#include <algorithm>
#include <cctype>
#include <set>

#include "reports/html/view.h"

namespace ctxfuzz::monitor {
namespace {

// Distinct C identifiers for names that may hold any character.
class Identifiers {
 public:
  std::string Make(std::string name) {
    std::ranges::replace_if(
        name, [](char c) { return std::isalnum(static_cast<uint8_t>(c)) == 0; }, '_');
    std::string unique = name;
    for (int i = 2; !taken_.insert(unique).second; ++i) unique = fmt::format("{}_{}", name, i);
    return unique;
  }

 private:
  std::set<std::string> taken_;
};

std::string Condition(const Guard& guard, const Automaton& automaton, const Words& variables) {
  Words any;
  for (const std::vector<Comparison>& comparisons : guard) {
    Words all;
    for (const Comparison& comparison : comparisons) {
      const std::string& name = variables[comparison.variable];
      const bool clock = automaton.variables[comparison.variable].clock;
      all.push_back(fmt::format("now[{}]{} {} {}", name,
                                clock ? fmt::format(" - monitor->reset_at[{}]", name) : "",
                                Spelling(comparison.relation), comparison.constant));
    }
    any.push_back(guard.size() == 1 ? Join(all, " && ") : "(" + Join(all, " && ") + ")");
  }
  return Join(any, " || ");
}

View AutomatonView(const Automaton& automaton, const std::string& id, Identifiers& identifiers) {
  Words states;
  Words events;
  Words variables;
  View view = {{{"id", id}, {"type", automaton.states.size() < 256 ? "uint8_t" : "uint32_t"}},
               {{"variables", {}}, {"actions", {}}}};
  const auto add = [&](Words& names, const std::string& kind, const std::string& name) {
    names.push_back(identifiers.Make(fmt::format("{}_{}_{}", id, kind, name)));
    view.lists[kind + "s"].push_back({{{"name", names.back()}}});
  };
  for (const State& state : automaton.states) add(states, "state", state.Label());
  for (const std::string& event : automaton.events) add(events, "event", event);
  for (const Variable& variable : automaton.variables) add(variables, "variable", variable.name);

  for (uint32_t state = 0; state < states.size(); ++state) {
    Words row;
    for (uint32_t event = 0; event < events.size(); ++event) {
      const Transition* transition = automaton.Find(state, event);
      row.push_back(std::to_string(transition != nullptr ? transition->to : states.size()));
    }
    view.lists["states"][state].texts["row"] = Join(row, ", ");
    if (const auto& invariant = automaton.states[state].invariant; !invariant.empty()) {
      view.lists["invariants"].push_back(
          {{{"state", states[state]},
            {"condition", Condition({invariant}, automaton, variables)}}});
    }
  }
  for (const Transition& transition : automaton.transitions) {
    if (transition.guard.empty() && transition.resets.empty()) continue;
    View action = {{{"state", states[transition.from]},
                    {"event", events[transition.event]},
                    {"condition", Condition(transition.guard, automaton, variables)}}};
    for (const uint32_t clock : transition.resets) {
      action.lists["resets"].push_back({{{"name", variables[clock]}}});
    }
    view.lists["actions"].push_back(std::move(action));
  }
  return view;
}

}  // namespace

std::string EmitC(const Model& model) {
  Identifiers identifiers;
  View header = {{{"guard", identifiers.Make("CTXFUZZ_MONITOR_" + model.name + "_H")}}};
  for (const Rule& rule : model.rules) {
    const size_t number = &rule - model.rules.data() + 1;
    const std::string id = identifiers.Make(
        "monitor_" + model.name + (model.rules.size() == 1 ? "" : fmt::format("_{}", number)));
    View view = AutomatonView(rule.automaton, id, identifiers);
    view.texts["comment"] = ReplaceAll(model.NameOf(rule), "*", "") +
                            (rule.automaton.per_task ? ", for each task" : "");
    header.lists["automata"].push_back(std::move(view));
  }
  return Render("monitor.h.in", header);
}

}  // namespace ctxfuzz::monitor
