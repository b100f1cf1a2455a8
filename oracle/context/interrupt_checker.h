// The rule for interrupts: they are invisible. The whole register file is recorded when code is
// interrupted, and compared when it resumes. This knows nothing of the kernel's data.
#pragma once

#include <optional>
#include <vector>

#include "oracle/context/events.h"
#include "oracle/failure.h"

namespace ctxfuzz {

class InterruptChecker {
 public:
  explicit InterruptChecker(RegisterMask exempt) : exempt_(exempt) {}

  // Returns what it recorded, which lasts until the next event.
  const RegisterFile& OnEntry(const ExceptionEvent& event);
  std::optional<Failure> OnReturn(const ExceptionEvent& event);

  // The task has ended, or runs although no exception return resumed it. Returns how many of its
  // records were never compared.
  size_t Forget(TaskId task) { return (recorded_ & Bit(task)) == 0 ? 0 : Drop(Index(task), 0); }
  bool HasRecord(TaskId task) const { return (recorded_ & Bit(task)) != 0; }

 private:
  // A handler that runs on a task's stack can be interrupted in its turn, so there are several.
  struct Record {
    int owner = kFree;  // A task, which may resume on any core, or the handlers of one core.
    int depth = 0;
    RegisterFile registers;
  };
  static constexpr int kFree = -1;

  static int OwnerOf(const ExceptionEvent& event) {
    return event.task == kNoTask ? kMaxTasks + Index(event.core) : Index(event.task);
  }
  size_t Drop(int owner, int from_depth);

  RegisterMask exempt_;
  uint64_t recorded_ = 0;  // A bit for each owner that has a record.
  std::vector<Record> records_;
};

}  // namespace ctxfuzz
