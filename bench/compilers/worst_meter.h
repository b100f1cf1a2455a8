// Measures the two things that `bench --worst` searches for, over a whole sequence.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "bench/compilers/meter.h"
#include "fuzz/kernel/build/kernel_build.h"

namespace ctxfuzz::bench {

struct Objective {
  std::string_view name;
  std::string_view title;
};

inline constexpr std::array<Objective, 2> kObjectives = {
    {{"masked", "interrupts masked"}, {"wake-up", "interrupt to the task that it wakes"}}};

// In instructions of the code under test, by objective.
using Lengths = std::array<uint64_t, kObjectives.size()>;

// A wake-up starts when an interrupt that gives a semaphore becomes pending, and ends when the task
// that was blocked on it is back from its call. It counts only if no other task was back sooner.
class WorstMeter final : public Meter {
 public:
  // `build` must outlive it.
  static Result<std::unique_ptr<WorstMeter>> Open(const KernelBuild& build,
                                                  Coverage* coverage = nullptr);

  Result<Lengths> Run(const Sequence& sequence);

  const Runner& runner() const { return *runner_; }
  // Of the last run.
  const std::vector<TimelineEvent>& timeline() const { return timeline_; }

  void OnEvent(const TimelineEvent& event) override;
  void OnInstruction(uint32_t pc) override;

 private:
  explicit WorstMeter(const KernelBuild& build) : Meter(*build.target, *build.image) {}
  uint64_t CountedAt(uint64_t time) const;

  std::unique_ptr<Runner> runner_;
  std::vector<TimelineEvent> timeline_;
  // The machine's time and the count of instructions, since a task was last back.
  std::vector<std::pair<uint64_t, uint64_t>> clock_;
  TaskId caller_{};
  std::array<TaskSet, kSemaphores> waiting_{};  // With no give since their call began.
  std::array<std::optional<uint64_t>, kMaxTasks> woken_at_;
  uint64_t wake_up_ = 0;
};

}  // namespace ctxfuzz::bench
