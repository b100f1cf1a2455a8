// The Runner's one implementation. It is spread over three files:
//   runner.cc             booting, the snapshot, and what a stop of the machine means
//   runner_steps.cc       a task is back from one call and makes the next
//   runner_interrupts.cc  exceptions, handlers and idling
#pragma once

#include <map>
#include <set>

#include "fuzz/kernel/run/call_check.h"
#include "fuzz/kernel/run/injector.h"
#include "fuzz/kernel/run/interrupt_check.h"
#include "fuzz/kernel/run/planner.h"
#include "fuzz/kernel/run/runner.h"
#include "fuzz/kernel/run/stacks.h"
#include "fuzz/kernel/run/switch_check.h"
#include "fuzz/monitor/probe.h"
#include "fuzz/monitor/reference_kernel.h"
#include "oracle/scheduler/refinement.h"
#include "oracle/scheduler/scheduler.h"

namespace ctxfuzz {

class CheckedRunner final : public Runner, private Observer {
 public:
  CheckedRunner(const Target& target, const Image& image, const KernelTraits& traits,
                RunnerOptions options, const Guest& guest, std::unique_ptr<Machine> machine);
  void Boot();
  Status AttachMonitors();

  std::optional<Failure> Run(const Sequence& sequence) override { return Run(sequence, {}); }
  std::optional<Failure> Run(const Sequence& sequence, std::span<const Script> scripts) override;
  const RunCounts& counts() const override { return counts_; }
  const Guest& guest() const override { return guest_; }
  Machine& machine() override { return *machine_; }
  std::span<const uint8_t> transitions_taken() const override {
    return probe_ ? probe_->monitor().marks() : std::span<const uint8_t>();
  }
  int late_interrupts() const override { return late_interrupts_; }
  std::vector<uint32_t> peripherals() const override {
    return {peripherals_.begin(), peripherals_.end()};
  }

  // Why an address is watched. One may have several reasons.
  enum Tag : uint8_t {
    kStep = 1 << 0,  // cf_step or cf_mark.
    kFunction = 1 << 1,
    kHandler = 1 << 2,
    kNamed = 1 << 3,  // cf_assertion_failed, or what the probe asked for.
    kSwitchEntry = 1 << 4,
    kSwitchReturn = 1 << 5,
    kIdleLoop = 1 << 6,
    kRepeat = 1 << 7,
  };

 private:
  struct TaskRecord {
    enum class Doing : uint8_t { kStarting, kCalling, kInScript, kResting };

    Doing doing = Doing::kStarting;
    uint32_t entry_sp = 0;
    OpKind workload = OpKind::kWork;
    bool integer_only = false;
    bool ran_script = false;
    const Script* script = nullptr;
    size_t script_position = 0;
  };

  // runner.cc
  void OnReach(uint32_t pc, uint8_t tag) override;
  void OnInstruction(uint32_t pc) override;
  void OnAccess(const MemoryAccess& access) override { options_.observer->OnAccess(access); }
  bool OnUnmapped(const MemoryAccess& access) override;
  void Watch(uint32_t address, Tag tag, bool on = true);
  uint32_t Watch(std::string_view symbol, Tag tag);
  void Execute(const Sequence& sequence, uint64_t budget);
  uint32_t HeapEnd() const;
  void SaveSnapshot();
  void SetClock(const Op& op);
  bool Fail(std::optional<Failure> failure);
  void Hang(StopReason reason);
  Failure FailureOf(const Stop& stop);
  void ExplainFailedStart(Failure& failure) const;
  void CheckAlignment(uint32_t pc);
  void Log(TimelineEvent event);
  void Cover(uint32_t kind, uint32_t feature);

  // runner_steps.cc
  void OnStep(bool in_script);
  bool CheckStart(TaskId id);
  bool CheckReturn(TaskId id, bool in_script);
  bool CheckWorkload(TaskId id);
  bool CheckRest(TaskId id);
  bool CheckSchedule(const std::optional<ScheduleError>& error);
  void BeginNext(TaskId id);
  void BeginScripted(TaskId id);
  bool Begin(TaskId id, const Call& call, const Op& op, uint32_t* arguments);
  cf_mailbox& Mailbox(TaskId id) const { return mailboxes_[Index(id)]; }

  // runner_interrupts.cc
  void OnAlarm() override;
  void OnMaskWrite() override { probe_->OnMaskWrite(); }
  void OnException(int exception, Origin origin) override;
  void OnReturn(bool to_thread) override;
  void OnSleep() override;
  void OnHandler(uint32_t pc);
  void WatchForRepeat();
  void OnIdleLoop();
  void OnWatchdog();
  void Idle();
  void CountStates(const RegisterFile& registers);
  void BeginInterrupt(const OpInterrupt& interrupt, const std::optional<Call>& call);
  bool CheckSp(TaskId id, uint32_t sp, const char* when);

  const Target& target_;
  const Image& image_;
  uint32_t data_end_;
  KernelTraits traits_;
  RunnerOptions options_;
  Guest guest_;
  std::unique_ptr<Machine> machine_;
  cf_mailbox* mailboxes_;
  std::optional<ConcreteKernel> concrete_;
  std::map<uint32_t, uint8_t> tags_;
  uint32_t mark_pc_ = 0;
  uint32_t assertion_pc_ = 0;
  uint32_t handler_asks_pc_ = 0;

  Scheduler scheduler_;
  Planner planner_;
  Stacks stacks_;
  Injector injector_;
  InterruptCheck interrupt_check_;
  SwitchCheck switch_check_;
  std::unique_ptr<monitor::Probe> probe_;  // Null without monitors, and while booting.

  // Set by booting.
  bool started_ = false;
  bool booted_ = false;
  std::optional<Failure> boot_failure_;
  std::vector<uint8_t> saved_data_;
  uint32_t first_entry_sp_ = 0;
  uint32_t idle_sp_ = 0;
  bool knows_idle_loop_ = false;

  // Of the present run.
  OpCursor cursor_;
  std::span<const Script> scripts_;
  std::set<const Script*> scripts_used_;
  std::array<TaskRecord, kMaxTasks> tasks_;
  std::optional<Failure> failure_;
  std::optional<StopReason> hang_;
  uint32_t step_ = 0;
  TaskId last_task_{};   // To come back from a call.
  TaskId dispatched_{};  // To be given the processor.
  uint32_t interrupted_pc_ = 0;
  std::vector<bool> increments_;
  std::vector<std::optional<Call>> handler_calls_;
  uint32_t repeat_watch_ = 0;
  int idle_laps_ = 0;
  int idle_rests_ = 0;
  int masked_looks_ = 0;
  int late_interrupts_ = 0;

  RunCounts counts_;
  std::set<uint32_t> peripherals_;
};

}  // namespace ctxfuzz
