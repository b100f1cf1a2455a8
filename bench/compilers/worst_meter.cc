#include "bench/compilers/worst_meter.h"

#include <algorithm>

namespace ctxfuzz::bench {

Result<std::unique_ptr<WorstMeter>> WorstMeter::Open(const KernelBuild& build, Coverage* coverage) {
  std::unique_ptr<WorstMeter> meter(new WorstMeter(build));
  ASSIGN_OR_RETURN(
      meter->runner_,
      build.Open({.coverage = coverage, .timeline = &meter->timeline_, .observer = meter.get()}));
  return meter;
}

Result<Lengths> WorstMeter::Run(const Sequence& sequence) {
  Reset();
  clock_.clear();
  waiting_ = {};
  woken_at_ = {};
  wake_up_ = 0;
  if (const std::optional<Failure> failure = runner_->Run(sequence)) return Error{failure->title};
  return Lengths{tally().masked, wake_up_};
}

void WorstMeter::OnInstruction(uint32_t pc) {
  clock_.emplace_back(machine().now(), tally().instructions);
  Meter::OnInstruction(pc);
}

uint64_t WorstMeter::CountedAt(uint64_t time) const {
  const auto next = std::ranges::upper_bound(clock_, std::pair(time, UINT64_MAX));
  return next == clock_.end() ? tally().instructions : next->second;
}

void WorstMeter::OnEvent(const TimelineEvent& event) {
  using enum TimelineEvent::Kind;
  const Call& call = event.call;
  if (event.kind == kCall) caller_ = event.task;
  if (event.kind == kIdle) caller_ = kNoTask;
  if (event.kind == kCall && call.code == Opcode::kTake) waiting_[call.object] |= Bit(event.task);
  if ((event.kind == kCall || event.kind == kInterrupt) && call.code == Opcode::kGive) {
    // The task whose call is in progress may not have blocked yet.
    TaskSet blocked =
        std::exchange(waiting_[call.object], 0) & ~(caller_ == kNoTask ? 0 : Bit(caller_));
    for (; event.kind == kInterrupt && blocked != 0; blocked &= blocked - 1) {
      woken_at_[Index(First(blocked))] = CountedAt(event.raised);
    }
  }
  if (event.kind != kReturn) return Meter::Open();
  if (const std::optional<uint64_t> start = woken_at_[Index(event.task)];
      start && event.result == CallResult::kSucceeded) {
    wake_up_ = std::max(wake_up_, tally().instructions - *start);
  }
  for (TaskSet& waiting : waiting_) waiting &= ~Bit(event.task);
  woken_at_ = {};
  caller_ = kNoTask;
  clock_.clear();
  // How long a task holds a lock that masks interrupts is its own affair.
  Close();
  Meter::Open();
}

}  // namespace ctxfuzz::bench
