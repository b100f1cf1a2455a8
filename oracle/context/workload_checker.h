// The rule for workloads: however a task is interrupted, it computes what it would have alone.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "oracle/failure.h"
#include "oracle/task.h"

namespace ctxfuzz {

class WorkloadChecker {
 public:
  // The workload in C returns what it was given.
  static std::optional<Failure> OnComputed(TaskId task, uint32_t argument, uint32_t result);
  // Each atomic increment of the shared counter gives another sum.
  std::optional<Failure> OnIncremented(TaskId task, uint32_t sum);

 private:
  std::vector<bool> sums_;
};

}  // namespace ctxfuzz
