// A picture of a monitor's automaton, and of what runs did with it.
#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "reports/json.h"

namespace ctxfuzz {

struct Arrow {
  std::string from;  // Empty for the arrow into the initial state.
  std::string label;
  std::string to;  // Empty for the violation.
  bool taken = false;
  bool on_path = false;  // Among the last steps before the violation.
};

struct Drawing {
  std::string name;
  std::vector<Arrow> arrows;
};

Json DrawingToJson(const Drawing& drawing);
Drawing DrawingFromJson(const Json& json);

// Laid out by Graphviz: the failing path in red, and arrows that were never taken dashed. An
// automaton of more than 300 arrows is cut down to its failing path, and refused if it has none.
Result<std::string> DrawAsSvg(const Drawing& drawing);

}  // namespace ctxfuzz
