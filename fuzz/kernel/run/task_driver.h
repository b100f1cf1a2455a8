// Feeds tasks their calls. Each time that one comes back, it tells the oracle what the task's
// mailbox holds, and fills that in for the next step. See guest/harness/mailbox.h.
#pragma once

#include "fuzz/kernel/run/interrupt_driver.h"
#include "guest/harness/mailbox.h"

namespace ctxfuzz {

class TaskDriver {
 public:
  TaskDriver(RunContext& run, InterruptDriver& interrupts);

  // At an address that is watched for kWatchStep.
  void OnStep(uint32_t pc);

  // The parts of that, for a driver that chooses the steps itself. The first gives the task that
  // has come, once the oracle has seen it, or nothing if the run has ended.
  std::optional<TaskId> Receive(uint32_t pc);
  // This call is no step, and no interrupt is on its way. Returns whether the task makes it now.
  bool AskForFpu(TaskId task);
  void BeginStep(TaskId task, size_t place);

  FloatUse FloatUseOf(TaskId task) const {
    return static_cast<FloatUse>(mailboxes_[Index(task)].float_use);
  }

  uint32_t LastResult(TaskId task) const { return mailboxes_[Index(task)].result; }

 private:
  bool Arrive(TaskId task, bool in_script);
  void BeginNext(TaskId task);
  void BeginScripted(TaskId task);
  const Script* TakeScript(TaskId task);
  cf_mailbox& Prepare(TaskId task, const Step& step);
  bool Begin(TaskId task, const Call& call, const Step& step, std::optional<Place> place,
             uint32_t* arguments);

  RunContext& run_;
  InterruptDriver& interrupts_;
  cf_mailbox* mailboxes_;
  uint32_t mark_pc_;
};

}  // namespace ctxfuzz
