#include "fuzz/kernel/run/idle_driver.h"

#include "oracle/kernel/stops.h"

namespace ctxfuzz {
namespace {

// In instructions: no idle loop stays masked this long.
constexpr int kMostMaskedLooks = 2000;

}  // namespace

// While booting, this is how we find the idle loop of a kernel that does not sleep. Later it can
// only be a second such loop, or a hang.
void IdleDriver::OnWatchdog() {
  Machine& machine = *run_.machine;
  const KernelOracle& oracle = run_.state.oracle;
  int& masked_looks = run_.core_state().masked_looks;
  const bool may_idle =
      !run_.traits.reference && (machine.InHandler() || oracle.running(run_.core()) == kNoTask);
  // A loop that is masked now may be an assertion, or an idle loop caught in its critical section.
  if (may_idle && machine.InterruptsMasked() && ++masked_looks < kMostMaskedLooks) {
    return machine.SetAlarm(1);
  }
  masked_looks = 0;
  if (!may_idle || machine.InterruptsMasked() || interrupts_.AnyRaised() ||
      (machine.InHandler() && !oracle.NothingIsReady())) {
    return run_.Hang(StopReason::kBudget);
  }
  if (!run_.booted && !loop_sp_) {
    loop_sp_ = machine.Get(kSp);
    run_.Watch(machine.pc(), kWatchIdleLoop);
  }
  Idle();
}

// A whole lap that nothing disturbed means that the kernel has no work left. The first may still
// act on values that it read before it was preempted, and freeing an ended task may take one too.
void IdleDriver::OnIdleLoop() {
  // The binding's scheduler_function idles on the stack of whichever task ran last.
  if (run_.machine->Get(kSp) != loop_sp_ && !run_.guest.scheduler.Holds(run_.machine->pc())) return;
  int& laps = run_.core_state().idle_laps;
  if (interrupts_.AnyRaised()) {
    laps = 0;
  } else if (++laps == 3 + std::popcount(run_.state.oracle.usage().ending)) {
    Idle();
  }
}

void IdleDriver::OnSleep() {
  // A task, or a handler in the middle of its work, may sleep for reasons of its own.
  if (run_.state.oracle.running(run_.core()) == kNoTask || run_.machine->InHandler()) return Idle();
  if (!interrupts_.AnyWaiting()) run_.Hang(StopReason::kAsleep);
}

// It sleeps right up to an even number of ticks, and stops one short of an odd one. With an
// interrupt on its way, or nothing to wake up for, it does not sleep at all.
void IdleDriver::OnTicklessSleep() {
  Machine& machine = *run_.machine;
  KernelOracle& oracle = run_.state.oracle;
  const uint32_t asked = machine.Get(0);
  machine.Set(0, 0);
  // A kernel that is about to sleep may have put off what a handler asked of it.
  const InterruptState& since_rest = run_.core_state().interrupts;
  if (!run_.booted || since_rest.kernel_calls > since_rest.ticks || interrupts_.AnyWaiting() ||
      interrupts_.AnyRaised() || !oracle.NothingIsReady())
    return;
  if (!run_.Passes(oracle.OnIdle(run_.core())) || run_.Fail(oracle.OnSleep(asked))) return;
  const std::optional<Interrupt> wake_up = run_.planner.PlanWakeUp();
  if (!wake_up || wake_up->line != Line::kTick) return;
  const auto ticks = static_cast<uint8_t>(asked == 1 ? 1 : asked & ~1U);
  if (ticks == 0) return;
  run_.state.ticks += ticks;
  run_.core_state().idle_laps = 0;
  interrupts_.Announce({.code = Opcode::kSleep, .value = ticks});
  machine.Set(0, ticks);
}

void IdleDriver::Idle() {
  int& rests = run_.core_state().idle_rests;
  if (run_.recorder.keeps_timeline() && rests == 0) {
    run_.recorder.Log({TimelineEvent::Kind::kIdle, run_.state.step, kNoTask, "idle"});
  }
  if (run_.probe) run_.probe->OnIdle();
  if (RunObserver* observer = run_.options.observer)
    observer->OnRest(run_.state.oracle.scheduler(), {kNoTask});
  if (!run_.Passes(run_.state.oracle.OnIdle(run_.core())) || !run_.Rest(kNoTask)) return;
  if (interrupts_.AnyWaiting()) {
    ++run_.state.late_interrupts;
  } else {
    // Neither end hides a fault: the oracle agrees that each task is still waiting.
    const std::optional<Interrupt> wake_up = run_.planner.PlanWakeUp();
    if (!wake_up || rests == kMostIdleRests) return run_.machine->RequestStop();
    if (wake_up->line == Line::kTick && !interrupts_.TickEnabled()) {
      run_.Fail(StoppedTickFailure(run_.booted));
      return;
    }
    interrupts_.Add(*wake_up);
  }
  ++rests;
  interrupts_.RaiseWaiting(false);
}

}  // namespace ctxfuzz
