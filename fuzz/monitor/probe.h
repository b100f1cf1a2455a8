// Turns what happens on the machine into events for a monitor, with no change to the guest.
//
// The reference kernel's task states, lock and queues are read from its memory at each boundary: a
// write to the masks, an exception's entry or return, a named function, a task's call or return.
// What changed is reported before the boundary's own event, and so on the right side of it.
//
// Another kernel's memory means nothing to us. Its lock is known from the calls that tasks make,
// and its task states from the abstract scheduler, late. Those events come with `inferred` set.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "emu/machine.h"
#include "fuzz/monitor/explain.h"
#include "fuzz/monitor/setup.h"
#include "fuzz/monitor/signals.h"
#include "oracle/monitor/monitor.h"
#include "oracle/scheduler/refinement.h"

namespace ctxfuzz::monitor {

struct ProbeHost {
  const Target* target;
  const Image* image;
  Machine* machine;
  bool preemptive;
  std::optional<ConcreteKernel> kernel;  // If it is the reference kernel.
  std::function<void(uint32_t)> watch;   // Has the host call `OnReach` at this address.
  std::function<void()> on_violation;    // Called once in a run.
};

class Probe {
  using Listeners = std::vector<uint32_t>;  // The monitor's events.
  struct Function {
    uint32_t address;
    Listeners enter;
    Listeners exit;
  };
  struct Activation {
    const Function* function;
    uint32_t return_address;
    uint32_t sp;  // For a Cortex-M's handler, the depth of exceptions.
  };

  struct RunState {
    bool active = false;
    TaskId running{};
    TaskSet sampled = 0;
    std::array<TaskStatus, kMaxTasks> statuses{};
    std::array<Opcode, kMaxTasks> calls{};
    std::vector<int> exceptions;
    std::vector<Activation> activations;
    int lock_depth = 0;
    bool locked = false;
    bool masked = false;
    bool preemptible = true;
    bool needs_schedule = false;
    bool scheduled = false;  // The switch handler has run since a task last did.
  };

 public:
  struct Saved {
    RunState run;
    Monitor monitor;
  };

  // An error if the image lacks a function that a model names. `setup` must outlive the probe.
  static Result<std::unique_ptr<Probe>> Open(const Setup& setup, ProbeHost host);

  // Starts a run, with task 0 running and the kernel at rest.
  // If the host reports each call, only the tasks that were created need looking at.
  void Begin(bool reports_calls);

  Saved Save() const { return {run_, monitor_}; }
  void Restore(const Saved& saved) {
    run_ = saved.run;
    monitor_.Restore(saved.monitor);
  }

  // As in Observer, but for `task`, which is the one that has the processor after the return.
  void OnMaskWrite();
  void OnException(int exception, Origin origin);
  void OnReturn(bool to_thread, TaskId task);
  void OnReach(uint32_t pc);

  void OnTick();
  void OnCall(const Call& call);
  void OnCallReturn(TaskId task);
  void OnIdle();
  // The abstract scheduler's possible states, whenever the kernel is at rest.
  void OnRest(const std::vector<ctxfuzz::State>& states);

  Monitor& monitor() { return monitor_; }
  Wording wording() const;
  // Needs a violation.
  Explained Explain() const;

 private:
  Probe(const Setup& setup, ProbeHost host);
  Status FindFunction(const std::string& name, bool exit, uint32_t event);

  void Emit(const Listeners& listeners, TaskId task);
  void Emit(Signal signal, TaskId task) {
    if (const Listeners& all = listeners_[static_cast<size_t>(signal)]; !all.empty())
      Emit(all, task);
  }
  void Emit(Signal signal) { Emit(signal, run_.running); }
  int64_t ValueOf(Value value, TaskId task) const;

  void PassTime();
  void Sample();
  void SampleNeed();
  void SetStatus(TaskId task, TaskStatus status);
  void SetRunning(TaskId task);
  void SetLocked(bool locked);
  void UpdateMask();
  void UpdatePreemption();
  bool WantsSwitch() const;
  void EndActivations(uint32_t return_address, uint32_t sp);
  void LeaveException();

  const Setup& setup_;
  ProbeHost host_;
  Monitor monitor_;
  const uint32_t* lock_count_ = nullptr;
  std::array<Listeners, std::size(kSignalNames)> listeners_;
  std::vector<Value> values_;  // For each of the monitor's.
  std::vector<Function> functions_;

  RunState run_;
};

}  // namespace ctxfuzz::monitor
