// Writes a sequence while it runs, so that each step can be drawn from the state that it meets, and
// each interrupt aimed at an instruction. What it leaves is a plain sequence, which runs again
// alone.
#pragma once

#include <cstdint>
#include <optional>

#include "fuzz/kernel/input/sequence.h"

namespace ctxfuzz {

class KernelOracle;
class Planner;

struct Moment {
  const KernelOracle& oracle;
  const Planner& planner;
  TaskId running;
  std::optional<int> ticks_to_wrap;  // If the clock was set.
};

// The instruction at a race point is about to run, and the sequence's last step has room for an
// interrupt right after it.
struct RacePoint {
  uint32_t pc;
  Call interrupted;  // Of the innermost handler that calls the kernel, or else of the task.
  bool in_handler;
  bool tick_allowed;
};

class SequenceWriter {
 public:
  virtual ~SequenceWriter() = default;

  // The sequence has run to its end. Adding no step ends the run.
  virtual void Extend(const Moment& moment, Sequence& sequence) = 0;

  // The runner fills in `after`.
  virtual std::optional<Interrupt> OnRacePoint(const Moment& moment, const RacePoint& point) = 0;
};

}  // namespace ctxfuzz
