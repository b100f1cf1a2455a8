// The five temporal patterns. Each of a, b and c is one event or several: "sent | dropped".
#pragma once

#include <string>

#include "oracle/monitor/scanner.h"

namespace ctxfuzz::monitor {

enum class Pattern : uint8_t {
  kNeverUntil,       // Never(b) UntilAfter(c): no b up to and including the first c.
  kAfterNeverUntil,  // After(a) Never(b) UntilAfter(c): the same, from just after each a.
  kEventually,       // After(a) Eventually(b) Within(n): each a has a later b, at most n later.
  kRepeatedly,    // Repeatedly(b) Within(n): from the start and from each b, a b at most n later.
  kIfRepeatedly,  // IfRepeatedly(a) Repeatedly(b) Within(n): at most n of a with no b.
};

struct Property {
  Pattern pattern = Pattern::kNeverUntil;
  Words a;
  Words b;
  Words c;
  int64_t bound = 0;
  std::string unit;  // The event that the bound counts. Empty for time.
  bool per_task = false;

  bool liveness() const { return pattern >= Pattern::kEventually; }
};

// Takes all that is left in `scanner`. "Within(3 ticks)" counts tick events, "Within(3 poll)" poll
// events, and "PerTask" at the end makes one instance for each task.
Result<Property> ParseProperty(Scanner& scanner, ConstantTable& constants);

Automaton CompileProperty(const Property& property);

}  // namespace ctxfuzz::monitor
