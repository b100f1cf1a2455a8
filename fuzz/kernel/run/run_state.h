// All that changes on the host during a run. The drivers keep nothing of their own.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "fuzz/kernel/run/timeline.h"
#include "oracle/kernel/kernel_oracle.h"

namespace ctxfuzz {

struct TaskRecord {
  enum class Doing : uint8_t { kStarting, kCalling, kInScript, kResting };

  Doing doing = Doing::kStarting;
  bool integer_only = false;
  bool asked_for_fpu = false;
  bool lent_privilege = false;  // For the present call.
  bool ran_script = false;
  uint8_t script_position = 0;
  Core core{};  // That it last ran on.
  uint32_t entry_sp = 0;
  const Script* script = nullptr;
};

struct PlacedInterrupt {
  Interrupt interrupt{};
  std::optional<Place> place{};
};

// The interrupts of one core.
struct InterruptState {
  struct Handler {
    std::optional<Call> call;
    uint8_t number;  // The oracle's.
  };

  // Those of the present step. Each waits for the one before it.
  std::array<PlacedInterrupt, 3> queue{};
  uint8_t next = 0;
  uint8_t count = 0;
  bool counting = false;  // The machine's alarm is for the next, and not for the watchdog.
  uint8_t ticks = 0;      // Since the last rest.
  uint8_t kernel_calls = 0;
  // The step that these are of, while one more could be counted from `counting_since`.
  std::optional<uint16_t> open_step{};
  uint64_t counting_since = 0;
  // Raised, until its handler starts.
  uint8_t raised = 0;  // A bit for each line.
  std::array<PlacedInterrupt, kLines> lines{};
  std::array<uint64_t, kLines> raised_at{};
  uint32_t interrupted_pc = 0;
  // The one that comes again and again at one instruction.
  PlacedInterrupt repeated{};
  uint32_t repeat_pc = 0;
  uint8_t repeats = 0;
  // Those that are running, innermost last.
  uint8_t depth = 0;
  std::array<Handler, kLines + 1> handlers{};  // A timer's callback is one too.
};

// What one of several cores was doing when another last took over.
enum class Activity : uint8_t {
  kBusy,
  kParked,  // Its task waits for a call.
  kIdle,
  kWaiting,  // For another core.
};

struct CoreState {
  Activity activity = Activity::kBusy;
  bool spins = false;    // Otherwise a core that idles or waits is asleep.
  bool settled = false;  // It has spun for a whole lap since any core last did more.
  uint32_t lap = 0;      // Of that loop, in instructions.
  uint64_t turn_began = 0;
  TaskId last_task{};  // To come back from a call.
  InterruptState interrupts{};
  int idle_laps = 0;   // Of the idle loop, with nothing to disturb it.
  int idle_rests = 0;  // Since a task last ran.
  int masked_looks = 0;
  uint32_t scheduler_sp =
      0;  // On entry to the binding's scheduler_function, until it resumes a task.
  // A fault of the MPU that the kernel's handler has not yet made good, and the task that it
  // befell.
  std::optional<Stop> fault{};
  TaskId faulted{};
};

struct RunState {
  KernelOracle oracle;
  StepCursor cursor{};
  uint32_t step = 0;
  uint32_t ticks = 0;
  uint64_t scripts_used = 0;
  int late_interrupts = 0;
  bool paused = false;  // A task has been checked, and waits for its next call.
  std::array<TaskRecord, kMaxTasks> tasks{};
  std::vector<CoreState> cores = std::vector<CoreState>(1);
};

}  // namespace ctxfuzz
