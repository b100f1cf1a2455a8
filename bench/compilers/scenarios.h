// The paths through a kernel that `bench` measures. Each is a sequence like any other, so every
// check is on, with what must be seen at each step to prove that the path was taken.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "fuzz/kernel/run/runner.h"

namespace ctxfuzz::bench {

struct ScenarioStep {
  enum class Counted : uint8_t { kNo, kFromCall, kFromInterrupt };  // Until a task is back.

  Step op;      // The planner must make no other call of it.
  TaskId task;  // That must make it. kNoTask for any.
  Counted counted = Counted::kNo;
};

struct Scenario {
  std::string name;
  std::string heading;  // For a narrow column.
  std::string summary;  // What one operation is.
  std::vector<ScenarioStep> setup;
  std::vector<ScenarioStep> lap;
  int operations_per_lap = 1;
  int tasks = 2;
  int priorities = 2;
  bool cooperative = false;  // It needs neither interrupts nor waiting.

  // The first laps are not counted, so that what a kernel does only once is left out. The rest are
  // a whole number of time slices of 1, 2, 3 or 6 ticks.
  static constexpr int kWarmLaps = 2;
  static constexpr int kCountedLaps = 6;

  // With one lap more, whose first step shows who ran after the last counted one.
  Sequence ToSequence() const;
  // Steps count from 1. Null past the end.
  const ScenarioStep* StepAt(uint32_t number) const;
  ScenarioStep::Counted CountedAt(uint32_t number) const;

  // What a kernel lacks for it. Empty if nothing.
  std::string Lacking(const Guest& guest) const;
  // How a run left the path. Empty if it did not.
  std::string Departure(const std::vector<TimelineEvent>& timeline) const;
};

const std::vector<Scenario>& AllScenarios();

}  // namespace ctxfuzz::bench
