// Tells an idle kernel from a hung one, and skips an idle one to its next event. A kernel may idle
// in WFI, in a task that spins, or in a loop inside PendSV.
#pragma once

#include "fuzz/kernel/run/interrupt_driver.h"

namespace ctxfuzz {

// More rests than this with no task in between would outlast the longest timeout.
inline constexpr int kMostIdleRests = 300;

class IdleDriver {
 public:
  IdleDriver(RunContext& run, InterruptDriver& interrupts) : run_(run), interrupts_(interrupts) {
    run.Watch("cf_sleep", kWatchTicklessSleep);
  }

  // The kernel has not come to rest in kWatchdogInstructions.
  void OnWatchdog();
  // At an address that is watched for kWatchIdleLoop.
  void OnIdleLoop();
  void OnSleep();
  // At cf_sleep.
  void OnTicklessSleep();

 private:
  void Idle();

  RunContext& run_;
  InterruptDriver& interrupts_;
  std::optional<uint32_t> loop_sp_;  // Of the idle loop. Booting finds it.
};

}  // namespace ctxfuzz
