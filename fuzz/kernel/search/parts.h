// The parts of the search. `selftest --without` switches one off, to measure what it is worth.
#pragma once

#include <string_view>
#include <utility>

namespace ctxfuzz {

struct SearchParts {
  bool conflicts = true;  // Interrupts are aimed at conflicting accesses.
  bool rivals = true;     // They wake a task that the call is about, or that contends with it.
  bool states = true;     // The abstract state is coverage.
  bool arguments = true;  // Arguments are drawn from that state.
  bool snapshots = true;  // Many sequences go on from one rare moment.
  bool swarms = true;     // Each sequence keeps to a few operations, objects and habits.
  bool endings = true;    // A sequence ends by draining the kernel, so that hidden damage shows.
};

inline constexpr std::pair<std::string_view, bool SearchParts::*> kSearchParts[] = {
    {"conflicts", &SearchParts::conflicts}, {"rivals", &SearchParts::rivals},
    {"states", &SearchParts::states},       {"arguments", &SearchParts::arguments},
    {"snapshots", &SearchParts::snapshots}, {"swarms", &SearchParts::swarms},
    {"endings", &SearchParts::endings}};

}  // namespace ctxfuzz
