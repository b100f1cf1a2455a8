// The rules for a task that goes from core to core: it never runs on two, and it leaves one, with
// its registers saved, before another resumes it.
#pragma once

#include <array>
#include <optional>

#include "arch/core.h"
#include "oracle/failure.h"

namespace ctxfuzz {

class MigrationChecker {
 public:
  MigrationChecker() { places_.fill({}); }

  // `surely` if the core runs it until it is told otherwise here.
  std::optional<Failure> OnResume(Core core, TaskId task, bool surely);
  // The kernel may give the core's task to another from now on.
  void OnMayLeave(Core core) { places_[Index(core)].surely = false; }
  // The other core that has interrupted the task, and has not resumed anything since.
  std::optional<Core> InterruptedOn(Core own, TaskId task) const;

  // For a task that came back to another place than the one that it was interrupted at.
  static Failure NotSaved(TaskId task, Core from, Core to, uint32_t pc);

 private:
  struct Place {
    TaskId task = kNoTask;
    bool surely = false;
  };

  std::array<Place, kMaxCores> places_;
};

}  // namespace ctxfuzz
