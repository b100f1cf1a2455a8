// Runs sequences on one image with every check on. The image boots once. Each run starts from a
// snapshot, of that moment or of a later one, so its outcome depends on the sequence alone.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/result.h"
#include "emu/trace.h"
#include "fuzz/kernel/run/counts.h"
#include "fuzz/kernel/run/coverage.h"
#include "fuzz/kernel/run/guest.h"
#include "fuzz/kernel/run/peripherals.h"
#include "fuzz/kernel/run/sequence_writer.h"
#include "fuzz/kernel/run/timeline.h"
#include "fuzz/monitor/setup.h"
#include "oracle/failure.h"
#include "oracle/scheduler/state/policy.h"

namespace ctxfuzz {

class KernelOracle;
struct Snapshot;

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
  bool many_tasks = false;             // A user's binding is built for 31 tasks, and not for 8.
  bool core_only = false;              // It is built without the parts that CF_HAS guards.
  std::shared_ptr<const Board> board;  // Null unless the image is the user's own.
};

// One of several cores is at a race point. A swap of the step at `place`, with this `after`, would
// come right behind that instruction.
struct SwapPoint {
  uint32_t pc;
  uint32_t after;
  uint16_t place;
  Core core;
};

struct RunnerOptions {
  // Slower checks that name a fault nearer its cause. They find nothing that the others miss.
  bool careful = false;
  bool scribble = true;  // Overwrite the stack below each exception frame.
  Coverage* coverage = nullptr;
  std::vector<TimelineEvent>* timeline = nullptr;
  bool describes = true;  // The timeline's events get their text, which is costly.
  Trace* trace = nullptr;
  RunObserver* observer = nullptr;                // Needs `timeline`.
  std::vector<SwapPoint>* swap_points = nullptr;  // Gets those that runs pass.
  std::function<void(Machine&)> on_instruction;
  std::function<void(Machine&)> on_interrupt;  // As one of ours is taken.
};

inline constexpr size_t kMaxPeripherals = 16;

class Runner {
 public:
  // `image` must outlive the runner. An image that fails to boot opens, and fails every run.
  static Result<std::unique_ptr<Runner>> Open(const Target& target, const Image& image,
                                              const KernelTraits& traits,
                                              RunnerOptions options = {});
  virtual ~Runner() = default;

  // From the start, or from a snapshot of this runner whose steps `sequence` begins with.
  virtual std::optional<Failure> Run(const Sequence& sequence, const Snapshot* from = nullptr) = 0;

  // Runs the steps before `place`, and saves the moment at which that one is due. Null if the run
  // fails or ends sooner.
  virtual std::shared_ptr<const Snapshot> RunTo(const Sequence& sequence, size_t place,
                                                const Snapshot* from = nullptr) = 0;

  // Like `Run`, but `writer` adds to the sequence whenever it has run to its end.
  virtual std::optional<Failure> RunAndExtend(Sequence& sequence, const Snapshot* from,
                                              SequenceWriter& writer) = 0;
  // Has such a writer asked whether to interrupt after this instruction.
  virtual void WatchRacePoint(uint32_t pc) = 0;

  // Each task takes the first of `scripts` that is its own and has not been used.
  virtual std::optional<Failure> RunScripts(const Sequence& sequence,
                                            std::span<const Script> scripts) = 0;

  virtual const RunCounts& counts() const = 0;
  virtual const Guest& guest() const = 0;
  virtual Machine& machine() = 0;
  // As the last run left it.
  virtual const KernelOracle& oracle() const = 0;
  // Of all runs so far, as Monitor::marks gives them.
  virtual std::span<const uint8_t> transitions_taken() const = 0;

  // Since the start of the last run's sequence.
  virtual uint32_t steps_taken() const = 0;
  virtual uint32_t ticks_taken() const = 0;

  // How many of the last run's interrupts came due only after the kernel was at rest again.
  virtual int late_interrupts() const = 0;

  // The addresses of peripherals that the kernel has touched, after any start-up code.
  virtual std::vector<uint32_t> peripherals() const = 0;
};

}  // namespace ctxfuzz
