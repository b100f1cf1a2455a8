// Keeps what a run leaves behind: counts, coverage, the timeline and the trace. It judges nothing.
#pragma once

#include <set>

#include "fuzz/kernel/run/runner.h"
#include "oracle/kernel/kernel_oracle.h"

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
  void CountStates(TaskStateSet states) {
    for (; states != 0; states &= states - 1) ++counts.states[std::countr_zero(states)];
  }

  // A task is back, and the oracle is in this state.
  void CoverRest(const KernelOracle& oracle, TaskId task);
  void CoverInterrupt(uint32_t pc, bool calls_kernel) { Cover(1, pc * 2 + (calls_kernel ? 1 : 0)); }

  RunCounts counts;
  std::set<uint32_t> peripherals;

 private:
  void Cover(uint32_t kind, uint32_t feature);

  const RunnerOptions& options_;
  Machine& machine_;
};

}  // namespace ctxfuzz
