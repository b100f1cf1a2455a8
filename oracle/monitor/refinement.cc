// A breadth-first search of the product. A clock's values above its largest constant are all alike,
// and so are a variable's values between two of its constants.
#include "oracle/monitor/refinement.h"

#include <algorithm>
#include <map>
#include <set>

namespace ctxfuzz::monitor {
namespace {

constexpr size_t kMaxCases = 1'000'000;
constexpr size_t kMaxValuations = 4096;

// For each automaton, its state and then one number for each variable.
using Case = std::vector<int64_t>;
using Valuation = std::map<std::string, int64_t>;

// An event with its values, or with no name one unit of time.
struct Letter {
  std::string event;
  Valuation values;
};

template <typename Visit>
void ForEachComparison(const Automaton& automaton, const std::string& event, const Visit& visit) {
  for (const Transition& transition : automaton.transitions) {
    if (!event.empty() && automaton.events[transition.event] != event) continue;
    for (const auto& all : transition.guard) std::ranges::for_each(all, visit);
  }
  for (const State& state : automaton.states) {
    if (event.empty()) std::ranges::for_each(state.invariant, visit);
  }
}

class Part {
 public:
  Part(const Automaton& automaton, size_t offset)
      : automaton_(automaton), offset_(offset), caps_(automaton.variables.size()) {
    for (const std::string& event : automaton.events) events_.emplace(event, events_.size());
    ForEachComparison(automaton, "", [&](const Comparison& comparison) {
      caps_[comparison.variable] = std::max(caps_[comparison.variable], comparison.constant + 1);
    });
  }

  size_t end() const { return offset_ + 1 + caps_.size(); }

  // False on a violation.
  bool Take(const Letter& letter, Case& all) const {
    int64_t& state = all[offset_];
    int64_t* clocks = &state + 1;
    const std::vector<Variable>& variables = automaton_.variables;
    for (size_t i = 0; i < variables.size(); ++i) {
      if (variables[i].clock && variables[i].counts == letter.event) {
        clocks[i] = std::min(clocks[i] + 1, caps_[i]);
      }
    }
    const auto read = [&](uint32_t i) {
      return variables[i].clock ? clocks[i] : letter.values.at(variables[i].name);
    };
    const auto invariant_holds = [&] { return Holds({automaton_.states[state].invariant}, read); };
    if (!invariant_holds()) return false;
    if (!events_.contains(letter.event)) return true;
    const Transition* transition = automaton_.Find(state, events_.at(letter.event));
    if (transition == nullptr || !Holds(transition->guard, read)) return false;
    for (const uint32_t clock : transition->resets) clocks[clock] = 0;
    state = transition->to;
    return invariant_holds();
  }

 private:
  const Automaton& automaton_;
  size_t offset_;
  std::vector<int64_t> caps_;
  std::map<std::string, uint32_t> events_;
};

Result<std::vector<Valuation>> ValuationsOf(const std::vector<const Automaton*>& all,
                                            const std::string& event) {
  std::map<std::string, std::set<int64_t>> samples;
  for (const Automaton* automaton : all) {
    if (automaton->variables.empty()) continue;
    ForEachComparison(*automaton, event, [&](const Comparison& comparison) {
      const Variable& variable = automaton->variables[comparison.variable];
      const int64_t constant = comparison.constant;
      if (!variable.clock) samples[variable.name].insert({constant - 1, constant, constant + 1});
    });
  }
  std::vector<Valuation> valuations(1);
  for (const auto& [name, values] : samples) {
    if (valuations.size() * values.size() > kMaxValuations) {
      return Fail("the guards of '{}' have more than {} cases", event, kMaxValuations);
    }
    for (Valuation valuation : std::exchange(valuations, {})) {
      for (const int64_t value : values) {
        valuation[name] = value;
        valuations.push_back(valuation);
      }
    }
  }
  return valuations;
}

// The unit of time, if any clock needs it, comes last.
Result<std::vector<Letter>> Alphabet(const std::vector<const Automaton*>& a,
                                     const std::vector<const Automaton*>& all) {
  std::set<std::string> events;
  bool timed = false;
  for (const Automaton* automaton : a)
    events.insert(automaton->events.begin(), automaton->events.end());
  for (const Automaton* automaton : all) {
    for (const Variable& variable : automaton->variables) {
      timed = timed || (variable.clock && variable.counts.empty());
      // Ticks pass, as time does, whether or not A names them.
      if (!variable.counts.empty()) events.insert(variable.counts);
    }
  }
  std::vector<Letter> letters;
  for (const std::string& event : events) {
    ASSIGN_OR_RETURN(const std::vector<Valuation> valuations, ValuationsOf(all, event));
    for (const Valuation& values : valuations) letters.push_back({event, values});
  }
  if (timed) letters.emplace_back();
  return letters;
}

// Time shows in a trace only on a line, so a line that no model names opens and closes it.
Words Format(const std::vector<const Letter*>& trace, bool timed, bool per_task) {
  Words lines;
  int64_t time = 0;
  const auto add = [&](std::string line, const Valuation& values) {
    if (per_task) line += " task=1";
    if (timed) line += fmt::format(" time={}", time);
    for (const auto& [name, value] : values) line += fmt::format(" {}={}", name, value);
    lines.push_back(line);
  };
  if (trace.front()->event.empty()) add("__start", {});
  for (const Letter* letter : trace) {
    if (letter->event.empty()) {
      ++time;
    } else {
      add(letter->event, letter->values);
    }
  }
  if (trace.back()->event.empty()) add("__wait", {});
  return lines;
}

}  // namespace

Result<std::optional<Words>> FindCounterexample(const std::vector<const Automaton*>& a,
                                                const std::vector<const Automaton*>& b) {
  std::vector<const Automaton*> all = a;
  all.insert(all.end(), b.begin(), b.end());
  std::vector<Part> parts;
  for (const Automaton* automaton : all) {
    if (automaton->per_task != all[0]->per_task) {
      return Fail("a global model and a per-task one cannot be compared. Give --per-task");
    }
    parts.emplace_back(*automaton, parts.empty() ? 0 : parts.back().end());
  }
  ASSIGN_OR_RETURN(const std::vector<Letter> letters, Alphabet(a, all));

  struct Visit {
    const Case* reached;
    size_t parent;
    const Letter* letter;
  };
  std::set<Case> seen = {Case(parts.back().end())};
  std::vector<Visit> visits = {{&*seen.begin(), 0, nullptr}};
  for (size_t i = 0; i < visits.size(); ++i) {
    for (const Letter& letter : letters) {
      Case next = *visits[i].reached;
      size_t accepting = 0;
      while (accepting < parts.size() && parts[accepting].Take(letter, next)) ++accepting;
      if (accepting == parts.size()) {
        const auto [entry, added] = seen.insert(std::move(next));
        if (added) visits.push_back({&*entry, i, &letter});
      } else if (accepting >= a.size()) {
        std::vector<const Letter*> trace = {&letter};
        for (size_t at = i; at != 0; at = visits[at].parent) trace.push_back(visits[at].letter);
        std::ranges::reverse(trace);
        return std::optional(Format(trace, letters.back().event.empty(), all[0]->per_task));
      }
    }
    if (visits.size() > kMaxCases) {
      return Fail(
          "there are more than {} cases to compare. Make the clocks' bounds smaller, in "
          "proportion, with --set",
          WithCommas(kMaxCases));
    }
  }
  return std::optional<Words>();
}

}  // namespace ctxfuzz::monitor
