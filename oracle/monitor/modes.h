// States in nested modes, and how they flatten into one table.
//
// A mode's transition applies in each state inside it, unless that state or a mode nearer to it has
// one for the same event. A transition to a mode's history goes to the state, however deep, from
// which the mode was last left. So a flat state is a state together with those memories.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "oracle/monitor/automaton.h"

namespace ctxfuzz::monitor {

// A state, a mode or a mode's history.
struct Place {
  std::string name;
  std::optional<size_t> mode;  // The mode that holds it.
  std::vector<Comparison> invariant;
  std::map<uint32_t, Transition> transitions;  // By event. `to` is a state's or a history's place.
  // For a history: the state that stands in until its mode has been left.
  std::optional<size_t> fallback;
};

bool IsInside(const std::vector<Place>& places, size_t place, size_t mode);

// Adds to `automaton` the states that can be reached from `initial`, and tabulates it.
Status Flatten(const std::vector<Place>& places, size_t initial, Automaton& automaton);

}  // namespace ctxfuzz::monitor
