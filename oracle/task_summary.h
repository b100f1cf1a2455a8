// One task as the abstract scheduler has it, in words. Where several states are possible, a field
// lists each value, with "or" between them.
#pragma once

#include <string>

namespace ctxfuzz {

struct TaskSummary {
  int task = 0;
  std::string state;          // "ready", "waiting", "suspended"
  std::string base_priority;  // In the kernel's own numbers.
  std::string priority;       // With what it inherits.
  std::string waits_for;      // "mutex 1, which task 2 holds"
  std::string holds;          // "mutex 0 and the scheduler lock"
  std::string note;           // "runs", "should run"

  // "3", or "5 (base 3)"
  std::string Priorities() const {
    return priority == base_priority ? priority : priority + " (base " + base_priority + ")";
  }

  bool operator==(const TaskSummary&) const = default;
};

}  // namespace ctxfuzz
