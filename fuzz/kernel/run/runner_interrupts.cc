// Exceptions, handlers and idling.
#include "fuzz/kernel/run/checked_runner.h"
#include "fuzz/kernel/run/stops.h"

namespace ctxfuzz {
namespace {

// More rests than this with no task in between would outlast the longest timeout.
constexpr int kMostIdleRests = 300;
// In instructions: no idle loop stays masked this long.
constexpr int kMostMaskedLooks = 2000;

}  // namespace

void CheckedRunner::OnAlarm() {
  if (!traits_.preemptive || !injector_.OnAlarm()) OnWatchdog();
}

void CheckedRunner::WatchForRepeat() {
  injector_.NoteTaken(machine_->pc());
  const uint32_t repeat_pc = injector_.repeat_pc();
  if (repeat_pc == 0 || repeat_pc == repeat_watch_) return;
  Watch(std::exchange(repeat_watch_, repeat_pc), kRepeat, false);
  Watch(repeat_pc, kRepeat);
}

// While booting, this is how we find the idle loop of a kernel that does not sleep. Later it can
// only be a second such loop, or a hang.
void CheckedRunner::OnWatchdog() {
  const bool off_task = machine_->InHandler() || dispatched_ == kNoTask;
  const auto nothing_ready = [&] {
    Scheduler copy = scheduler_;
    return !copy.Idle();
  };
  // A loop that is masked now may be an assertion, or an idle loop caught in its critical section.
  if (!traits_.reference && off_task && machine_->InterruptsMasked() &&
      ++masked_looks_ < kMostMaskedLooks) {
    return machine_->SetAlarm(1);
  }
  masked_looks_ = 0;
  if (traits_.reference || !off_task || machine_->InterruptsMasked() || injector_.AnyRaised() ||
      (machine_->InHandler() && !nothing_ready())) {
    return Hang(StopReason::kBudget);
  }
  if (!booted_ && !std::exchange(knows_idle_loop_, true)) {
    idle_sp_ = machine_->Get(kSp);
    Watch(machine_->pc(), kIdleLoop);
  }
  Idle();
}

// A whole lap that nothing disturbed means that the kernel has no work left. The first may still
// act on values that it read before it was preempted, and freeing an ended task may take one too.
void CheckedRunner::OnIdleLoop() {
  if (machine_->Get(kSp) != idle_sp_) return;
  if (injector_.AnyRaised()) {
    idle_laps_ = 0;
  } else if (++idle_laps_ == 3 + std::popcount(planner_.ending())) {
    Idle();
  }
}

void CheckedRunner::OnSleep() {
  // A task, or a handler in the middle of its work, may sleep for reasons of its own.
  if (dispatched_ == kNoTask || machine_->InHandler()) return Idle();
  if (!injector_.AnyWaiting()) Hang(StopReason::kAsleep);
}

void CheckedRunner::Idle() {
  if (options_.timeline != nullptr && idle_rests_ == 0) {
    Log({TimelineEvent::Kind::kIdle, step_, kNoTask, "idle"});
  }
  dispatched_ = kNoTask;
  if (probe_) probe_->OnIdle();
  if (!CheckSchedule(scheduler_.Idle()) || !CheckRest(kNoTask)) return;
  injector_.DropDisabledTicks();
  if (injector_.AnyWaiting()) {
    ++late_interrupts_;
  } else {
    // Neither end hides a fault: the oracle agrees that each task is still waiting.
    const std::optional<OpInterrupt> wake_up = planner_.PlanWakeUp();
    if (!wake_up || idle_rests_ == kMostIdleRests) return machine_->RequestStop();
    if (wake_up->kind == InterruptKind::kTick && !injector_.TickEnabled()) {
      Fail(StoppedTickFailure(booted_));
      return;
    }
    injector_.Add(*wake_up);
  }
  ++idle_rests_;
  injector_.RaiseWaiting(false);
}

bool CheckedRunner::CheckSp(TaskId id, uint32_t sp, const char* when) {
  if (stacks_.Holds(id, sp)) return true;
  return !Fail(
      Failure{.kind = FindingKind::kStack,
              .rule = "sp outside the stack",
              .title = fmt::format("task {} {} with sp outside its stack", Index(id), when),
              .explanation = {fmt::format("sp = {:#010x}, and the stack is {:#010x} to {:#010x}",
                                          sp, stacks_.bottom(id), stacks_.top(id))},
              .pc = machine_->pc()});
}

void CheckedRunner::OnException(int exception, Origin origin) {
  if (options_.observer != nullptr) options_.observer->OnException(exception, origin);
  if (probe_) probe_->OnException(exception, origin);
  const bool ours = exception >= kSysTick;
  if (ours) {
    idle_laps_ = 0;
    ++counts_.interrupts;
    interrupted_pc_ = machine_->pc();
    if (origin != Origin::kTailChain) WatchForRepeat();
    if (options_.on_interrupt && origin != Origin::kTailChain) options_.on_interrupt(*machine_);
  }
  if (exception == kSysTick) BeginInterrupt(injector_.Take(CF_LINE_TICK), Call{CallKind::kTick});
  if (origin == Origin::kTailChain || !traits_.preemptive) return;
  const uint32_t sp = machine_->Get(kSp);
  // Only our own kernel is known never to leave a task's stack in thread mode.
  const bool on_task = traits_.reference && target_.thumb_only() && origin == Origin::kThread &&
                       dispatched_ != kNoTask && booted_;
  const TaskId task = on_task ? dispatched_ : stacks_.Nearest(sp);
  if (task != kNoTask && !CheckSp(task, sp, "was interrupted")) return;
  // SVC is a call, and may change what a call may.
  const bool in_handler = target_.thumb_only() && origin == Origin::kHandler;
  if (exception != kSvCall && (task != kNoTask || in_handler)) {
    const RegisterFile& registers = interrupt_check_.Record(*machine_, task);
    if (ours && origin == Origin::kThread) CountStates(registers);
  }
}

void CheckedRunner::CountStates(const RegisterFile& registers) {
  TaskStateSet states = StatesOf(target_, registers);
  const uint32_t pc = machine_->pc();
  if (guest_.exclusive_begin <= pc && pc < guest_.exclusive_end)
    states |= Bit(TaskState::kExclusive);
  for (; states != 0; states &= states - 1) ++counts_.states[std::countr_zero(states)];
}

void CheckedRunner::OnReturn(bool to_thread) {
  if (options_.observer != nullptr) options_.observer->OnReturn(to_thread);
  if (!traits_.preemptive) return;
  const uint32_t sp = machine_->Get(kSp);
  const TaskId task = stacks_.Nearest(sp);
  if (probe_) probe_->OnReturn(to_thread, task);
  if (task != kNoTask) idle_laps_ = 0;
  if (task != kNoTask || to_thread) {
    if (task != kNoTask && !CheckSp(task, sp, "was resumed")) return;
    counts_.switches += task != dispatched_;
    scheduler_.Dispatch(dispatched_ = task);
  }
  if (task != kNoTask || !to_thread) Fail(interrupt_check_.Compare(*machine_, task, step_));
}

void CheckedRunner::BeginInterrupt(const OpInterrupt& interrupt, const std::optional<Call>& call) {
  if (interrupt.kind != InterruptKind::kNone) ++counts_.lines[LineOf(interrupt)];
  if (call) {
    ++counts_.handler_calls[static_cast<int>(call->kind)];
    planner_.NoteBegin(kNoTask, *call);
    scheduler_.Interrupt(*call);
    if (probe_ && call->kind == CallKind::kTick) probe_->OnTick();
  }
  Cover(1, interrupted_pc_ * 2 + (call ? 1 : 0));
  if (options_.timeline == nullptr) return;
  const char* plain = interrupt.kind == InterruptKind::kUrgent ? "urgent interrupt" : "interrupt";
  const std::string what = !call                           ? plain
                           : call->kind == CallKind::kTick ? "tick"
                                                           : "interrupt: " + Describe(*call, 0);
  const Symbol* function = image_.FunctionAt(interrupted_pc_);
  const bool resting = function != nullptr && (function->name == "cf_step" || idle_rests_ != 0);
  Log({TimelineEvent::Kind::kInterrupt,
       step_,
       dispatched_,
       resting ? what : fmt::format("{}, at {}", what, image_.Where(interrupted_pc_)),
       call.value_or(Call{}),
       {},
       {},
       false,
       injector_.taken_was_raised()});
}

void CheckedRunner::OnHandler(uint32_t pc) {
  if (pc == handler_asks_pc_) {
    const OpInterrupt interrupt = injector_.Take(machine_->Get(0));
    const std::optional<Call> call = planner_.PlanInterrupt(interrupt);
    BeginInterrupt(interrupt, call);
    handler_calls_.push_back(call);
    if (call) machine_->Set(0, call->kind == CallKind::kGive ? call->object : Index(call->task));
    machine_->Set(1, call ? guest_.from_handler[static_cast<int>(call->kind)] : guest_.nothing);
    machine_->Set(2, interrupt.uses_fpu);
    return;
  }
  if (handler_calls_.empty()) return;
  const std::optional<Call> call = handler_calls_.back();
  handler_calls_.pop_back();
  if (call && call->kind == CallKind::kGive && machine_->Get(0) == 0) {
    Fail(Failure{.kind = FindingKind::kSchedule,
                 .rule = "wrong result",
                 .title = "a call failed that should have succeeded",
                 .explanation = {"a handler: " + Describe(*call, 0)}});
  }
}

}  // namespace ctxfuzz
