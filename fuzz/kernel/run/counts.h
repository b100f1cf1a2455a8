// How much work runs did, and its entry in the ledger.
#pragma once

#include <array>
#include <cstdint>

#include "arch/task_states.h"
#include "fuzz/kernel/input/sequence.h"
#include "oracle/scheduler/state/waivers.h"
#include "reports/report.h"

namespace ctxfuzz {

struct RunCounts {
  uint64_t sequences = 0;
  uint64_t operations = 0;
  uint64_t switches = 0;  // To another task, the kernel's own included.
  uint64_t interrupts = 0;
  uint64_t instructions = 0;
  uint64_t swaps = 0;         // Those that sequences asked for.
  uint64_t migrations = 0;    // A task came back on another core than it was last seen on.
  uint64_t abandoned = 0;     // Sequences cut short because too many states were possible.
  uint64_t unfollowed = 0;    // Interrupts after which a task resumed by no exception return.
  uint64_t unrepeatable = 0;  // Failures of compiled sequences that needed the others in the file.
  std::array<uint64_t, kOpcodeLimit> task_calls{};
  std::array<uint64_t, kOpcodeLimit> handler_calls{};
  std::array<uint64_t, kLines> lines{};
  std::array<uint64_t, kTaskStates> states{};  // In which interrupts found a task.
  std::array<uint64_t, kKnownBugLimit> waived{};

  RunCounts& operator+=(const RunCounts& more);
};

Item TaskOperationItem(const Operation& operation);
Item HandlerOperationItem(const Operation& operation);
Item LineItem(int line);
Item TaskStateItem(int state);

void AddCounts(Stats& stats, const RunCounts& counts);

// Records what was checked with `build`. What was not reached is left out.
void RecordChecks(const Item& build, const RunCounts& counts, Ledger& ledger);

}  // namespace ctxfuzz
