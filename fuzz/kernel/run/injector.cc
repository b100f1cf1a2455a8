#include "fuzz/kernel/run/injector.h"

#include <utility>

#include "guest/harness/mailbox.h"

namespace ctxfuzz {
namespace {

constexpr int kMostKernelCalls = 3;

bool CallsKernel(const OpInterrupt& interrupt) { return interrupt.kind < InterruptKind::kPlain; }

}  // namespace

int LineOf(const OpInterrupt& interrupt) {
  if (interrupt.kind == InterruptKind::kTick) return CF_LINE_TICK;
  if (interrupt.kind == InterruptKind::kUrgent) return CF_LINE_URGENT;
  return interrupt.high_line != 0 ? CF_LINE_HIGH : CF_LINE_LOW;
}

void Injector::DropDisabledTicks() {
  while (AnyWaiting() && state_.queue[state_.next].kind == InterruptKind::kTick && !TickEnabled()) {
    ++state_.next;
  }
}

void Injector::Arm(const Op& op) {
  state_.next = state_.count = state_.repeats = 0;
  for (const OpInterrupt& interrupt : op.interrupts) {
    if (interrupt.kind != InterruptKind::kNone) state_.queue[state_.count++] = interrupt;
  }
  CountForNext();
}

void Injector::Add(const OpInterrupt& interrupt) {
  state_.queue[0] = interrupt;
  state_.next = 0;
  state_.count = 1;
}

void Injector::CountForNext() {
  state_.counting = AnyWaiting();
  machine_.SetAlarm(state_.counting ? state_.queue[state_.next].after : kWatchdog);
}

bool Injector::MayRaise(const OpInterrupt& interrupt) const {
  if (state_.lines[LineOf(interrupt)].kind != InterruptKind::kNone) return false;
  if (interrupt.kind == InterruptKind::kTick && (state_.ticks != 0 || !TickEnabled())) return false;
  return !CallsKernel(interrupt) || state_.kernel_calls < kMostKernelCalls;
}

void Injector::Raise(const OpInterrupt& interrupt, bool at_once) {
  const int line = LineOf(interrupt);
  const int exception = line == CF_LINE_TICK && target_.thumb_only() ? kSysTick : kFirstIrq + line;
  state_.lines[line] = interrupt;
  raised_[line] = machine_.now();
  state_.ticks += interrupt.kind == InterruptKind::kTick;
  state_.kernel_calls += CallsKernel(interrupt);
  at_once ? machine_.RaiseAtOnce(exception) : machine_.Raise(exception);
}

bool Injector::OnAlarm() {
  if (!std::exchange(state_.counting, false)) return false;
  const OpInterrupt& interrupt = state_.queue[state_.next];
  if (!MayRaise(interrupt)) {
    machine_.SetAlarm(kWatchdog);
    return true;
  }
  if (!CallsKernel(interrupt)) {
    state_.repeated = interrupt;
    state_.repeat_pc = 0;
    state_.repeats = interrupt.arg % 64;
  }
  RaiseWaiting(false);
  return true;
}

void Injector::Rest() { state_.ticks = state_.kernel_calls = state_.repeats = 0; }

// Its line may still be pending, where the scheduler lock masks interrupts. Then it is dropped.
void Injector::RaiseWaiting(bool at_once) {
  const OpInterrupt& interrupt = state_.queue[state_.next++];
  if (MayRaise(interrupt)) Raise(interrupt, at_once);
  CountForNext();
  // Time does not pass for an interrupt that is raised from an alarm, so 0 would never come.
  while (state_.counting && state_.queue[state_.next].after == 0 &&
         MayRaise(state_.queue[state_.next])) {
    Raise(state_.queue[state_.next++], at_once);
    CountForNext();
  }
}

bool Injector::Repeat() {
  if (!MayRaise(state_.repeated) || !machine_.CanTake(kFirstIrq + LineOf(state_.repeated)))
    return false;
  --state_.repeats;
  Raise(state_.repeated, true);
  return true;
}

OpInterrupt Injector::Take(uint32_t line) {
  taken_line_ = line;
  return line < state_.lines.size() ? std::exchange(state_.lines[line], OpInterrupt{})
                                    : OpInterrupt{};
}

}  // namespace ctxfuzz
