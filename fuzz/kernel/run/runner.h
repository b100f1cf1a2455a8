// Runs sequences on one image with every check on. The image boots once. Each run starts from a
// snapshot of that moment, so its outcome depends on the sequence alone.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "arch/task_states.h"
#include "base/result.h"
#include "emu/debug/image.h"
#include "emu/machine.h"
#include "emu/trace.h"
#include "fuzz/kernel/input/sequence.h"
#include "fuzz/kernel/run/failure.h"
#include "fuzz/kernel/run/guest.h"
#include "fuzz/monitor/setup.h"
#include "oracle/scheduler/state/policy.h"

namespace ctxfuzz {

class Stacks;

// How to treat the kernel in an image.
struct KernelTraits {
  bool preemptive = false;
  bool reference = false;       // Ours, so the refinement check can read its data.
  bool preserve_fpscr = false;  // Asked of a cooperative port. A preemptive kernel always must.
  Policy policy;
  int priority_bits = 0;                           // 0 for what the binding says.
  RegisterMask reserved = 0;                       // By -ffixed-rN.
  std::shared_ptr<const monitor::Setup> monitors;  // Null for none.
  bool integer_only = false;                       // No task touches the FPU.
  bool ticks_regardless = false;                   // As if the binding had application_starts_tick.
  bool many_tasks = false;  // A user's binding is built for 31 tasks, and not for 8.
};

struct TimelineEvent {
  enum class Kind : uint8_t { kCall, kReturn, kInterrupt, kIdle };

  Kind kind;
  uint32_t step;
  TaskId task;
  std::string text;
  Call call{};  // That a task or a handler makes, or that a task is back from.
  // For a call.
  Op op{};
  std::array<uint32_t, 5> arguments{};
  bool succeeded = false;  // For a return.
  uint64_t raised = 0;     // For an interrupt: the machine's time when it became pending.
};

// Sees each instruction, access and exception, and each event of the timeline. It changes nothing.
class RunObserver : public Observer {
 public:
  // Before booting.
  virtual void OnOpen(Machine& machine, const Stacks& stacks) = 0;
  virtual void OnEvent(const TimelineEvent& event) = 0;
};

// A task's part of a sequence, compiled to direct calls. See straight_line.h.
struct Script {
  TaskId task;
  std::string function;
  std::vector<TimelineEvent> calls;
};

struct RunnerOptions {
  // Slower checks that name a fault nearer its cause. They find nothing that the others miss.
  bool careful = false;
  bool scribble = true;  // Overwrite the stack below each exception frame.
  // For libFuzzer. Its size is a power of two.
  std::span<uint8_t> coverage;
  std::vector<TimelineEvent>* timeline = nullptr;
  Trace* trace = nullptr;
  RunObserver* observer = nullptr;  // Needs `timeline`.
  std::function<void(Machine&)> on_instruction;
  std::function<void(Machine&)> on_interrupt;  // As one of ours is taken.
};

struct RunCounts {
  uint64_t sequences = 0;
  uint64_t operations = 0;
  uint64_t switches = 0;  // To another task, the kernel's own included.
  uint64_t interrupts = 0;
  uint64_t instructions = 0;
  uint64_t abandoned = 0;     // Sequences cut short because too many states were possible.
  uint64_t unfollowed = 0;    // Interrupts after which a task resumed by no exception return.
  uint64_t unrepeatable = 0;  // Failures of compiled sequences that needed the others in the file.
  std::array<uint64_t, kCallKinds> task_calls{};
  std::array<uint64_t, kCallKinds> handler_calls{};
  std::array<uint64_t, 4> lines{};             // Interrupts, by the lines of mailbox.h.
  std::array<uint64_t, kTaskStates> states{};  // In which they found a task.

  RunCounts& operator+=(const RunCounts& more);
};

inline constexpr size_t kMaxPeripherals = 16;

class Runner {
 public:
  // `image` must outlive the runner. An image that fails to boot opens, and fails every run.
  static Result<std::unique_ptr<Runner>> Open(const Target& target, const Image& image,
                                              const KernelTraits& traits,
                                              RunnerOptions options = {});
  virtual ~Runner() = default;

  virtual std::optional<Failure> Run(const Sequence& sequence) = 0;

  // Each task takes the first of `scripts` that is its own and has not been used.
  virtual std::optional<Failure> Run(const Sequence& sequence, std::span<const Script> scripts) = 0;

  virtual const RunCounts& counts() const = 0;
  virtual const Guest& guest() const = 0;
  virtual Machine& machine() = 0;
  // Of all runs so far, as Monitor::marks gives them.
  virtual std::span<const uint8_t> transitions_taken() const = 0;

  // How many of the last run's interrupts came due only after the kernel was at rest again.
  virtual int late_interrupts() const = 0;

  // The addresses of peripherals that the kernel has touched. Reads gave 0 and writes were dropped.
  virtual std::vector<uint32_t> peripherals() const = 0;
};

}  // namespace ctxfuzz
