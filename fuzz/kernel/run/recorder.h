// Keeps what a run leaves behind: counts, the timeline and the trace. It judges nothing.
#pragma once

#include <set>

#include "fuzz/kernel/run/runner.h"

namespace ctxfuzz {

class Recorder {
 public:
  Recorder(const RunnerOptions& options, Machine& machine) : options_(options), machine_(machine) {}

  // An event's text is costly, so ask this first.
  bool keeps_timeline() const { return options_.timeline != nullptr; }
  void Log(TimelineEvent event);

  void CountCall(Opcode code) {
    ++counts.operations;
    ++counts.task_calls[Index(code)];
  }
  void CountWaived(KnownBugSet bugs) {
    for (; bugs != 0; bugs &= bugs - 1) ++counts.waived[std::countr_zero(bugs)];
  }
  void CountStates(TaskStateSet states) {
    for (; states != 0; states &= states - 1) ++counts.states[std::countr_zero(states)];
  }

  RunCounts counts;
  std::set<uint32_t> peripherals;

 private:
  const RunnerOptions& options_;
  Machine& machine_;
};

}  // namespace ctxfuzz
