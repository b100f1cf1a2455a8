// Runs a sequence on several cores, a round of steps at a time. It takes the place of the idle
// driver, and counts for the interrupts and the swaps.
//
// A core keeps the emulator until a swap takes it away, or until it can get no further by itself:
// its task waits for a call, or it sleeps, or it spins. It then goes to the end of the line. Once
// no core can get further the kernel is at rest, or else in a deadlock.
#pragma once

#include "fuzz/kernel/run/task_driver.h"

namespace ctxfuzz {

class CoreDriver {
 public:
  CoreDriver(RunContext& run, TaskDriver& tasks, InterruptDriver& interrupts)
      : run_(run), tasks_(tasks), interrupts_(interrupts) {}

  // Before each run. Those start at rest, so a round is no part of a snapshot.
  void Reset();

  // At an address that is watched for kWatchStep, or for kWatchRacePoint.
  void OnStep(uint32_t pc);
  void OnRacePoint(uint32_t pc);

  void OnAlarm();
  void OnSleep() { Yield(IsIdle() ? Activity::kIdle : Activity::kWaiting, false); }
  void OnSpin(uint32_t length, bool again);

 private:
  struct QueuedStep {
    uint16_t place;
    Core core;
  };
  // An interrupt, or else a swap, that is due when `core` comes to `time`.
  struct Armed {
    Core core;
    uint64_t time;
    PlacedInterrupt placed;
    Core swap_to{};
  };

  CoreState& StateOf(Core core) const { return run_.state.cores[Index(core)]; }
  uint64_t TurnLength() const { return run_.machine->now() - run_.core_state().turn_began; }
  bool IsIdle() const;
  bool HasWork(Core core) const;
  uint64_t AlarmOf(Core core) const;
  void NoteProgress();
  void MoveInLine(Core core, bool to_front);
  void GoOnWith(Core core);
  bool GoOnWithAnother();
  bool SwapAsAsked(const Armed& swap);
  void EndLongTurn();
  bool BeginOwnStep(TaskId task);
  void Yield(Activity activity, bool spins);
  bool TryOtherPhase();
  void OnStandstill();
  bool RaiseLateInterrupt();
  void WakeUp();
  void BeginRound();

  RunContext& run_;
  TaskDriver& tasks_;
  InterruptDriver& interrupts_;

  std::vector<Core> line_;
  std::vector<QueuedStep> queued_;
  std::vector<Armed> armed_;
  // Since a task last came back.
  int waits_ = 0;
  int phases_tried_ = 0;
  // The step that began last in this round, and each core's time then.
  std::optional<uint16_t> latest_;
  std::array<uint64_t, kMaxCores> latest_began_{};
};

}  // namespace ctxfuzz
