#include "oracle/monitor/modes.h"

namespace ctxfuzz::monitor {
namespace {

constexpr size_t kMaxTransitions = 1'000'000;

struct Flat {
  size_t state;
  // For each mode with a history, the state that it was left from. None while we are inside it.
  std::map<size_t, size_t> memory;

  auto operator<=>(const Flat&) const = default;
};

Flat Follow(const std::vector<Place>& places, const std::vector<size_t>& remembering, Flat flat,
            size_t target) {
  for (const size_t mode : remembering) {
    if (IsInside(places, flat.state, mode)) flat.memory[mode] = flat.state;
  }
  flat.state = target;
  if (const Place& history = places[target]; history.fallback) {
    const auto remembered = flat.memory.find(*history.mode);
    flat.state = remembered != flat.memory.end() ? remembered->second : *history.fallback;
  }
  std::erase_if(flat.memory, [&](auto entry) { return IsInside(places, flat.state, entry.first); });
  return flat;
}

State StateOf(const std::vector<Place>& places, const Flat& flat) {
  Words memories;
  for (const auto& [mode, state] : flat.memory) {
    memories.push_back(places[mode].name + "=" + places[state].name);
  }
  State state = {places[flat.state].name, Join(memories, ", ")};
  for (std::optional<size_t> place = flat.state; place; place = places[*place].mode) {
    const std::vector<Comparison>& bounds = places[*place].invariant;
    state.invariant.insert(state.invariant.end(), bounds.begin(), bounds.end());
  }
  return state;
}

}  // namespace

bool IsInside(const std::vector<Place>& places, size_t place, size_t mode) {
  std::optional<size_t> outer = places[place].mode;
  while (outer && *outer != mode) outer = places[*outer].mode;
  return outer.has_value();
}

Status Flatten(const std::vector<Place>& places, size_t initial, Automaton& automaton) {
  std::vector<size_t> remembering;
  for (const Place& place : places) {
    if (place.fallback) remembering.push_back(*place.mode);
  }
  std::vector<Flat> flats = {{initial}};
  std::map<Flat, uint32_t> numbers = {{flats[0], 0}};
  for (uint32_t from = 0; from < flats.size(); ++from) {
    automaton.states.push_back(StateOf(places, flats[from]));
    std::map<uint32_t, Transition> transitions;
    for (std::optional<size_t> place = flats[from].state; place; place = places[*place].mode) {
      transitions.insert(places[*place].transitions.begin(), places[*place].transitions.end());
    }
    for (auto& [event, transition] : transitions) {
      const Flat next = Follow(places, remembering, flats[from], transition.to);
      const auto [entry, added] = numbers.emplace(next, flats.size());
      if (added) flats.push_back(next);
      transition.from = from;
      transition.to = entry->second;
      automaton.transitions.push_back(std::move(transition));
    }
    if (flats.size() > kMaxStates || automaton.transitions.size() > kMaxTransitions) {
      return Fail("with its modes flattened, a model may have at most {} states and {} transitions",
                  WithCommas(kMaxStates), WithCommas(kMaxTransitions));
    }
  }
  return automaton.Tabulate();
}

}  // namespace ctxfuzz::monitor
