// The language of a DOT model's labels:
//
//   edge:   EVENT [; GUARD] [; reset(CLOCK)]...     GUARD: comparisons joined by && and ||
//   state:  CLOCK < NUMBER [&& CLOCK < NUMBER]...
//
// A variable is a clock if something resets it or an invariant bounds it.
#pragma once

#include <string_view>
#include <unordered_map>

#include "oracle/monitor/scanner.h"

namespace ctxfuzz::monitor {

// Adds the events and variables that it meets to `automaton`.
class LabelParser {
 public:
  LabelParser(Automaton& automaton, ConstantTable& constants)
      : automaton_(automaton), constants_(constants) {}

  // One line of an edge's label. `from` and `to` are left at zero.
  Result<Transition> ParseEdge(std::string_view line);

  // One line of a state's or a mode's label. A line that does not start as a comparison is prose,
  // and gives nothing.
  Result<std::vector<Comparison>> ParseInvariant(std::string_view line);

 private:
  Result<uint32_t> ParseVariable(Scanner& scanner);
  Result<std::vector<Comparison>> ParseConjunction(Scanner& scanner);

  Automaton& automaton_;
  ConstantTable& constants_;
  std::unordered_map<std::string, uint32_t> events_;
};

}  // namespace ctxfuzz::monitor
