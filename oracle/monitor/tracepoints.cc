#include "oracle/monitor/tracepoints.h"

#include <algorithm>

#include "base/spelling.h"

namespace ctxfuzz::monitor {
namespace {

struct Attachment {
  const char* event;
  const char* tracepoint;
  const char* task_field = "";
  PrevState prev_state = PrevState::kAny;
  const char* unless = "";  // An event that takes these lines instead, in a model that has it.
};

// As the monitors in Linux's kernel/trace/rv attach their events.
constexpr Attachment kAttachments[] = {
    {"switch_out", "sched_switch", "prev_pid"},
    {"sched_switch_out", "sched_switch", "prev_pid"},
    {"sched_switch_preempt", "sched_switch", "prev_pid", PrevState::kPreempted},
    {"sched_switch_preempt", "sched_switch", "prev_pid", PrevState::kYielded, "sched_switch_yield"},
    {"sched_switch_yield", "sched_switch", "prev_pid", PrevState::kYielded},
    {"sched_switch_suspend", "sched_switch", "prev_pid", PrevState::kAsleep},
    {"sched_switch_wait", "sched_switch", "prev_pid", PrevState::kAsleep},
    {"switch_in", "sched_switch", "next_pid"},
    {"sched_switch_in", "sched_switch", "next_pid"},
    {"wakeup", "sched_wakeup", "pid"},
    {"sched_wakeup", "sched_wakeup", "pid"},
    {"sched_wakeup_new", "sched_wakeup_new", "pid"},
    {"irq_entry", "irq_handler_entry"},
    {"irq_exit", "irq_handler_exit"},
    // On x86 these interrupts have no handler of the usual kind.
    {"irq_entry", "local_timer_entry"},
    {"irq_exit", "local_timer_exit"},
    {"irq_entry", "irq_work_entry"},
    {"irq_exit", "irq_work_exit"},
    {"irq_entry", "reschedule_entry"},
    {"irq_exit", "reschedule_exit"},
    {"irq_entry", "call_function_entry"},
    {"irq_exit", "call_function_exit"},
    {"irq_entry", "call_function_single_entry"},
    {"irq_exit", "call_function_single_exit"},
};

std::string WithoutSubsystem(std::string_view name) {
  return Lowercase(name.substr(name.rfind(':') + 1));
}

}  // namespace

PrevState ParsePrevState(std::string_view text) {
  if (text == "R+") return PrevState::kPreempted;
  return text == "R" ? PrevState::kYielded : PrevState::kAsleep;
}

Result<EventSources> ParseMappings(const Words& events, const Words& mappings) {
  EventSources sources;
  for (const std::string& mapping : mappings) {
    const Words sides = Split(mapping, '=');
    Words source = sides.size() == 2 ? Split(sides[1], '@') : Words();
    if (source.empty() || source.size() > 2 || HasWord(source, "")) {
      return Fail("--event takes NAME=EVENT or NAME=EVENT@FIELD, not '{}'", mapping);
    }
    const auto event = std::ranges::find(events, sides[0]);
    if (event == events.end()) {
      return Fail("--event: the model has no event '{}'. {}", sides[0],
                  Suggestion(sides[0], events));
    }
    source.resize(2);
    sources[WithoutSubsystem(source[0])].push_back(
        {static_cast<uint32_t>(event - events.begin()), source[1]});
  }
  return sources;
}

void AddTracepoints(const Words& events, EventSources& sources) {
  Words names;
  for (const std::string& event : events) names.push_back(WithoutSubsystem(event));
  for (const auto& [name, mapped] : sources) {
    for (const EventSource& source : mapped) names[source.event].clear();
  }
  for (uint32_t id = 0; id < names.size(); ++id) {
    const auto attached = [&](const Attachment& row) {
      return row.event == names[id] && row.tracepoint == names[id];
    };
    if (!names[id].empty() && std::ranges::none_of(kAttachments, attached)) {
      sources[names[id]].push_back({id});
    }
  }
  for (const Attachment& row : kAttachments) {
    for (uint32_t id = 0; id < names.size(); ++id) {
      if (names[id] != row.event || HasWord(events, row.unless)) continue;
      sources[row.tracepoint].push_back(
          {id, row.task_field, row.prev_state, names[id].starts_with("sched_switch_")});
    }
  }
}

}  // namespace ctxfuzz::monitor
