// A violation as a finding, and a monitor as pictures.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "oracle/monitor/monitor.h"
#include "reports/drawing.h"
#include "reports/finding.h"

namespace ctxfuzz::monitor {

// A trace and the emulator name events, places and tasks differently. This is how one of them does.
struct Wording {
  std::string event;                              // The name of the one at the violation.
  std::function<std::string(uint64_t)> position;  // "line 12", "sched.c:40"
  std::function<std::string(uint32_t)> task;      // "3"
  // For the hint that a rule has one instance for the whole system: who shares it, as in "all
  // tasks", and the option that gives each its own. No hint is given while `sharers` is empty.
  std::string sharers;
  std::string scope_option;
};

struct Explained {
  Finding finding;
  Drawing drawing;
};

// Of `monitor.violation()`. Its signature is of the rule and the state.
Finding Explain(const Monitor& monitor, const Wording& wording);

// "network assumes Never(a) UntilAfter(b), which broke at line 4", for each of `monitor.broken()`.
Words DescribeBroken(const Monitor& monitor, const Wording& wording);

// One for each rule. `marks` is as Monitor::marks() gives it.
std::vector<Drawing> DrawRules(std::span<const Model> models, std::span<const uint8_t> marks);

// The rule that was violated, with the failing path.
Drawing DrawViolation(std::span<const Model> models, const Monitor& monitor,
                      const Wording& wording);

}  // namespace ctxfuzz::monitor
