// What it means when a run ends by itself, and which of two failures to believe.
#pragma once

#include <optional>
#include <string>

#include "arch/core.h"
#include "oracle/failure.h"

namespace ctxfuzz {

// What was seen of a core that gets nowhere.
struct Hang {
  uint32_t pc;
  std::string where;  // "sync.c:14"
  std::string function;
  Words polled;  // The variables and registers that it waits for.
  bool sleeps;
  bool empty;  // Its loop touches no memory.
  bool masked;
  bool started;       // A task has run.
  bool users_kernel;  // The reference kernel has no assertions, and waits for no hardware.
};
Failure HangFailure(const Hang& hang);

// One of several cores, which waits for what none of them will do.
struct StuckCore {
  Core core;
  TaskId task;
  uint32_t pc;
  std::string where;
  std::string function;
  bool sleeps;
};
inline constexpr char kDeadlock[] = "deadlock";
Failure DeadlockFailure(const std::vector<StuckCore>& cores);

Failure AssertionFailure(uint32_t pc, const std::string& where, const std::string& how);

// A task waits for a timeout that no tick will bring.
Failure StoppedTickFailure(bool ever_ran);

// `failure` goes away when exception entry leaves the memory below its frame alone.
Failure LiveDataBelowSp(const Failure& failure);

// A stray write to a stack comes first, since whatever else went wrong may follow from it. But a
// lost register that was caught at the switch itself, as a `careful` run does, comes before it.
bool StrayWriteComesFirst(const std::optional<Failure>& other, bool careful);

// For a failure across an interrupt, on a core that does not save FP registers by itself.
void SuspectCopiesInFpu(Failure& failure);

}  // namespace ctxfuzz
