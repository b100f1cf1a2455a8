// Raises the interrupts that a step asks for, each after its count of instructions, and tells their
// handlers what to call.
//
// Two limits keep runs like real life, where a tick is long and a kernel is quick: between two
// moments of rest there is at most one tick, and at most three interrupts that call the kernel.
// One that cannot be raised yet waits for the next rest.
#pragma once

#include "fuzz/kernel/run/run_context.h"

namespace ctxfuzz {

class InterruptDriver {
 public:
  explicit InterruptDriver(RunContext& run);

  // Starts counting for the interrupts of `step`, which is at `place` if it is in the sequence.
  void Arm(const Step& step, std::optional<Place> place);
  // Adds one, which the next `RaiseWaiting` will raise.
  void Add(const Interrupt& interrupt);
  // Raises the next one now. From a watched instruction, `at_once` puts it ahead of that.
  void RaiseWaiting(bool at_once);
  // Raises one that the caller has counted for, unless a limit keeps it back.
  void RaiseIfAllowed(const PlacedInterrupt& placed) {
    if (MayRaise(placed.interrupt)) Raise(placed, false);
  }

  // A tick is raised only while the guest has SysTick enabled, unless its application starts it.
  bool TickEnabled() const { return ticks_regardless_ || run_.machine->SysTickEnabled(); }
  // Whether one is still to be raised. Ticks that cannot come are dropped.
  bool AnyWaiting();
  // Whether one has been raised whose handler has not started.
  bool AnyRaised() const { return own().raised != 0; }

  // The machine's alarm went off. Returns false if it is the watchdog.
  bool OnAlarm();
  // One of ours is being taken.
  void OnTaken(int exception, Origin origin);
  // At an address that is watched for kWatchHandler.
  void OnHandler(uint32_t pc);
  // Tells the oracle of something that the kernel does by itself.
  void Announce(const Call& call);
  // At an address that is watched for kWatchRacePoint.
  void OnRacePoint(uint32_t pc);
  // At one that is watched for kWatchRepeat. Returns whether an interrupt comes ahead of it.
  bool OnRepeat(uint32_t pc);

 private:
  InterruptState& own() const { return run_.core_state().interrupts; }
  bool MayRaise(const Interrupt& interrupt) const;
  void Raise(const PlacedInterrupt& placed, bool at_once);
  void CountForNext();
  PlacedInterrupt Take(uint32_t line);
  std::optional<Call> OnCallback(uint32_t timer);
  int Begin(const PlacedInterrupt& placed, const std::optional<Call>& call,
            bool by_interrupt = true);

  RunContext& run_;
  bool ticks_regardless_;
  uint32_t asks_pc_;
  uint32_t repeat_watch_ = 0;  // A stale watch only costs time, so this is no part of the state.
};

}  // namespace ctxfuzz
