// Which lines of a trace stand for a model's events.
//
// The events of Linux's runtime verification models are not all tracepoints: one sched_switch is a
// switch_out of one task and a switch_in of another.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/text.h"

namespace ctxfuzz::monitor {

// What became of the task that a sched_switch leaves.
enum class PrevState : uint8_t { kAny, kPreempted, kYielded, kAsleep };

// "R+" is preempted, and "R" gave way of its own accord.
PrevState ParsePrevState(std::string_view text);

struct EventSource {
  uint32_t event;          // An index into the models' events.
  std::string task_field;  // Holds the task that the event is about. Empty for the running one.
  PrevState prev_state = PrevState::kAny;
  // An idle task never sleeps and may wait for ever, so Linux's scheduler models leave it out.
  bool skips_idle = false;
};

// By the name in the trace, in lower case. One line gives its events in this order.
using EventSources = std::map<std::string, std::vector<EventSource>, std::less<>>;

// Each of `mappings` is NAME=EVENT or NAME=EVENT@FIELD, as --event takes it.
Result<EventSources> ParseMappings(const Words& events, const Words& mappings);

// Adds, for each of `events` that is not mapped, the tracepoint of its own name and those that
// Linux's monitors attach it to.
void AddTracepoints(const Words& events, EventSources& sources);

}  // namespace ctxfuzz::monitor
