#include "oracle/context/workload_checker.h"

#include <algorithm>

namespace ctxfuzz {
namespace {

// More than a run has steps. Any larger sum is corrupt, and fails when it comes again.
constexpr uint32_t kLargestSum = 0xffff;

}  // namespace

std::optional<Failure> WorkloadChecker::OnComputed(TaskId task, uint32_t argument,
                                                   uint32_t result) {
  if (result == argument) return std::nullopt;
  return StateFailure(
      "a task computed a wrong result",
      fmt::format("task {} got {:#x} in place of {:#x}", Index(task), result, argument));
}

std::optional<Failure> WorkloadChecker::OnIncremented(TaskId task, uint32_t sum) {
  sum = std::min(sum, kLargestSum);
  if (sum >= sums_.size()) sums_.resize(sum + 1);
  if (!sums_[sum]) {
    sums_[sum] = true;
    return std::nullopt;
  }
  return StateFailure("an atomic update was lost",
                      fmt::format("two increments both gave {}: task {}'s STREX succeeded although "
                                  "another task had stored since its LDREX",
                                  sum, Index(task)));
}

}  // namespace ctxfuzz
