#include "fuzz/kernel/run/access_trace.h"

#include "guest/harness/ctxfuzz_cores.h"

namespace ctxfuzz {

void AccessTrace::Clear() {
  instructions_.clear();
  accesses_.clear();
  interrupted_events_.clear();
  step_ = events_ = 0;
  event_ = -1;
  task_ = TaskId{0};
}

void AccessTrace::OnOpen(Machine& machine, const StackLayout& stacks) {
  machine_ = &machine;
  stacks_ = stacks;
  machine.WatchRam();
  if (machine.cores() > 1) machine.WatchMemory(CF_SIO_SPINLOCK(0), 4 * CF_SPINLOCKS);
}

void AccessTrace::OnEvent(const TimelineEvent& event) {
  using enum TimelineEvent::Kind;
  step_ = event.step;
  if (event.kind == kCall || event.kind == kInterrupt) event_ = events_;
  if (event.kind != kInterrupt) task_ = event.task;
  ++events_;
}

void AccessTrace::OnInstruction(uint32_t pc) {
  if (instructions_.size() == kMaxInstructions) return;
  instructions_.push_back({machine_->now(), pc, step_, event_, task_,
                           static_cast<uint8_t>(interrupted_events_.size()),
                           machine_->CanTake(kFirstIrq + static_cast<int>(Line::kHigh)),
                           static_cast<uint32_t>(accesses_.size()), 0, machine_->core()});
}

bool AccessTrace::IsStack(uint32_t address) const {
  // What a push, an exception's frame and a function's own variables take.
  constexpr uint32_t kNear = 64;
  if (stacks_.IsStack(address)) return true;
  return stacks_.has_system_call_stacks &&
         address - (machine_->ReadSystemRegisters().psp - kNear) < 2 * kNear;
}

void AccessTrace::OnAccess(const MemoryAccess& access) {
  if (instructions_.empty() || instructions_.size() == kMaxInstructions) return;
  accesses_.push_back({access.address, static_cast<uint8_t>(access.size), access.write,
                       IsStack(access.address), access.write && access.value == 0});
  ++instructions_.back().access_count;
}

void AccessTrace::OnException(int, Origin origin) {
  if (origin != Origin::kTailChain) interrupted_events_.push_back(event_);
}

void AccessTrace::OnReturn(bool to_thread) {
  if (!interrupted_events_.empty()) {
    event_ = interrupted_events_.back();
    interrupted_events_.pop_back();
  }
  if (!to_thread) return;
  interrupted_events_.clear();
  task_ = stacks_.Nearest(machine_->Get(kSp));
}

}  // namespace ctxfuzz
