// Passes the machine's events to the drivers, the oracle and the monitors.
#pragma once

#include "fuzz/kernel/run/core_driver.h"
#include "fuzz/kernel/run/idle_driver.h"
#include "fuzz/kernel/run/task_driver.h"

namespace ctxfuzz {

class Dispatcher final : public Observer {
 public:
  explicit Dispatcher(RunContext& run);

  void BeginRun() {
    if (cores_) cores_->Reset();
  }
  TaskDriver& tasks() { return tasks_; }
  Peripherals& peripherals() { return peripherals_; }

 private:
  void OnReach(uint32_t pc, uint16_t tag) override;
  void OnInstruction(uint32_t pc) override;
  void OnAlarm() override {
    if (cores_) return cores_->OnAlarm();
    if (!run_.traits.preemptive || !interrupts_.OnAlarm()) idle_.OnWatchdog();
  }
  void OnMaskWrite() override;
  void OnException(int exception, Origin origin) override;
  void OnReturn(bool to_thread) override;
  void OnSleep() override { cores_ ? cores_->OnSleep() : idle_.OnSleep(); }
  void OnSpin(uint32_t length, bool again) override { cores_->OnSpin(length, again); }
  void OnAccess(const MemoryAccess& access) override { run_.options.observer->OnAccess(access); }
  std::optional<uint32_t> OnUnmapped(const MemoryAccess& access) override;
  void OnFault(const Stop& fault) override;

  void OnWaiverAsked();
  void OnFunctionEntry(uint32_t pc);
  bool OnSwitchReturn();
  uint32_t Caller() const { return (run_.machine->Get(kLr) & ~1U) - 4; }

  RunContext& run_;
  InterruptDriver interrupts_{run_};
  TaskDriver tasks_{run_, interrupts_};
  IdleDriver idle_{run_, interrupts_};
  std::optional<CoreDriver> cores_;  // If there are several.
  Peripherals peripherals_{run_.target, run_.traits.board.get()};
  uint32_t waives_pc_ = run_.Watch("cf_waives", kWatchNamed);
  uint32_t assertion_pc_ = run_.Watch("cf_assertion_failed", kWatchNamed);
};

}  // namespace ctxfuzz
