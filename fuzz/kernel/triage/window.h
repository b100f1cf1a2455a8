// Slides each interrupt of a failing sequence, to see where it must land.
#pragma once

#include <set>

#include "fuzz/kernel/triage/tracer.h"
#include "fuzz/kernel/triage/triage.h"

namespace ctxfuzz {

// The narrowest that any interrupt has.
struct Window {
  std::set<uint32_t> instructions;  // Their addresses. It must land just before one.
  std::vector<SourceFrame> causes;  // None if the window is in the harness's own code.
  std::string variable;
  Words stack;  // The functions that the first cause is called from, and its own.

  bool despite_mask = false;    // The interrupt lands in a critical section.
  std::vector<Detail> details;  // "window" and "conflict".
  std::string confidence;
};

// Empty if no interrupt has one.
std::optional<Window> FindWindow(Triage& triage, Tracer& tracer, const Sequence& failing);

}  // namespace ctxfuzz
