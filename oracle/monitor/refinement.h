// Whether every trace that some automata all accept is one that some others all accept.
//
// A trace of A is made of events that A names, at whole-numbered times, that A's monitor accepts.
// B judges it as its monitor would, and so skips the events that it does not name.
#pragma once

#include <optional>

#include "oracle/monitor/automaton.h"

namespace ctxfuzz::monitor {

// The lines of a shortest trace that `a` accepts and `b` does not, or nothing if there is none.
// Clocks are searched value by value, so this refuses bounds that come to over a million cases.
Result<std::optional<Words>> FindCounterexample(const std::vector<const Automaton*>& a,
                                                const std::vector<const Automaton*>& b);

}  // namespace ctxfuzz::monitor
