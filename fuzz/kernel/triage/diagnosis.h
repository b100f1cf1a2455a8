// From a failing sequence to the source lines that are likeliest to be at fault.
#pragma once

#include <set>

#include "emu/trace.h"
#include "fuzz/kernel/triage/tracer.h"
#include "fuzz/kernel/triage/triage.h"

namespace ctxfuzz {

// What tells a run with one fault from other runs of the same image.
struct FaultMark {
  std::set<uint32_t> window;  // Of a race: an interrupt lands before one of these instructions.
  std::optional<Predicate> predicate;  // Or else: this holds,
  bool in_last_call = false;           // perhaps at the very end,
  bool rare = false;                   // and seldom in a run that passes.
};

struct Diagnosis {
  std::vector<SourceFrame> causes;  // Best first, and one for each function.
  std::string variable;             // That the first one is about, if any.
  bool race = false;
  // On several cores: the function in which they meet, or else the operations that do.
  std::string meeting;
  std::string confidence;
  std::vector<Detail> details;
  FaultMark mark;
  // Of a race, as its window has them.
  Words stack;
  bool despite_mask = false;
  // Or else the lines, by function and number, that rank about as high as the first cause.
  std::set<std::pair<std::string, int>> contenders;
};

// Compares the run with its neighbours, and slides its interrupts. Shrink it first.
Result<Diagnosis> Diagnose(Triage& triage, const FailingRun& failing_run);

// Whether what explains the `second` run would do for the `first` as well.
bool MayBeOneFault(const Diagnosis& first, const Diagnosis& second);

inline constexpr size_t kInstructionsSearched = 480;  // A trace this long will do below.

// The instruction that `failure` points at, or that lost its registers. `trace` ends with it.
std::optional<uint32_t> BlamedInstruction(const Image& image, const Trace& trace,
                                          const Failure& failure);

}  // namespace ctxfuzz
