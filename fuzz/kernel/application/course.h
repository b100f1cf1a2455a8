// A failing run, cut down to what an application can do and see: the moments at which the kernel is
// at rest, what the oracle allows at each, and what is asked of the kernel in between.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fuzz/kernel/triage/stored.h"

namespace ctxfuzz {

// Who has the processor, and what the binding's function gave that task.
struct RestOutcome {
  TaskId task;                       // kNoTask when the kernel is idle.
  std::optional<uint32_t> result{};  // Empty for any, or if there is none. A status is 0 or 1.

  bool operator==(const RestOutcome&) const = default;
};

struct CourseCall {
  Call call;
  std::string text;  // As the finding's steps have it.
  std::vector<uint32_t> arguments;
  uint32_t stack_size = 0;           // For a new task.
  Line line = Line::kNone;           // For a handler.
  std::optional<uint32_t> result{};  // For a handler whose call returned one.
  bool timed = false;                // For an interrupt that lands while the kernel is at work.
};

struct Checkpoint {
  RestOutcome seen;
  bool starts = false;  // The task comes from its entry point.
  std::vector<RestOutcome> allowed;
  // What follows, up to the next checkpoint.
  std::optional<CourseCall> call{};
  std::vector<CourseCall> interrupts{};
  std::vector<CourseCall> by_kernel{};  // Timers' callbacks, each with its call, and sleeps.
};

struct Course {
  // Of a `schedule` failure, the last is the wrong one. Other failures come after the last.
  std::vector<Checkpoint> checkpoints;
  Failure failure;
  bool may_idle = false;     // After the last checkpoint's calls.
  bool has_started = false;  // The binding has a cf_started.
  int32_t first_priority = 0;
  uint32_t stack_size = 0;
  uint32_t max_call_priority = 0;
  // Instructions from the checkpoint before to the timed interrupt, if there is one.
  std::optional<uint64_t> delay;
  // Where time starts at another count: the kernel's variable, and the value.
  std::optional<std::pair<Symbol, uint64_t>> clock;
  size_t first_after_boot = 0;  // That checkpoint is where the clock is set.
};

// The error says why no application can follow this run.
Result<Course> RecordCourse(const Replayed& replayed);

}  // namespace ctxfuzz
