// The part of TraceReader that reads a Linux trace.
#include "oracle/monitor/trace.h"

namespace ctxfuzz::monitor {
namespace {

// The value that `key` has for an event: a column, or else a field.
std::string_view ValueOfKey(const LinuxLine& line, const EventSource& source,
                            std::string_view key) {
  if (key == "cpu") return line.cpu;
  if (key != "task" && key != "pid") return line.Field(key);
  if (!source.task_field.empty()) return line.Field(source.task_field);
  const std::string_view field = line.Field(key);
  return field.empty() ? line.pid : field;
}

// What a program writes to trace_marker, by its name in ftrace and in the other two.
bool IsMarker(const LinuxLine& line) {
  return line.name == "tracing_mark_write" ||
         (line.name == "print" && line.fields.starts_with("tracing_mark_write:"));
}

}  // namespace

bool TraceReader::ReadLinuxLine(LinuxLine line) {
  using enum LinuxLine::Kind;
  if (line.kind == kUnreadable) facts_.unreadable.Add(lines_);
  if (line.kind == kLoss || line.kind == kOverwritten) {
    facts_.losses.Add(lines_);
    const bool of_one = per_task_ && task_key_ == "cpu" && !line.cpu.empty();
    monitor_.LoseTrack(of_one ? FindTask(line.cpu) : Event::kNoTask);
  }
  if (line.kind != kEvent) return true;

  if (!std::exchange(facts_.has_time, true)) {
    first_time_ = line.time;
    first_cpu_ = line.cpu;
  }
  // The default clock of each CPU runs on its own.
  if (line.time < time_) facts_.out_of_order.Add(lines_);
  time_ = std::max(time_, line.time);
  facts_.has_tasks = true;
  facts_.unitless_time = !line.in_nanoseconds;
  facts_.several_cpus = facts_.several_cpus || line.cpu != first_cpu_;

  if (IsMarker(line) && !sources_.contains(line.name)) {
    if (line.name == "print") line.fields = Trim(line.fields.substr(line.fields.find(':') + 1));
    line.name = line.fields.substr(0, line.fields.find_first_of(" :"));
  }
  NoteOtherName(line.name);
  const auto sources = sources_.find(Lowercase(line.name));
  if (sources == sources_.end()) return Deliver({.position = lines_}, line.name);
  for (const EventSource& source : sources->second) {
    if (source.prev_state != PrevState::kAny) {
      const std::string_view state = line.Field("prev_state");
      if (state.empty()) return Refuse(fmt::format("'{}' needs prev_state=", line.name));
      if (ParsePrevState(state) != source.prev_state) continue;
    }
    if (!ReadLinuxEvent(line, source)) return false;
  }
  // In case no event came of the line, whose time may still end an invariant.
  return Deliver({.position = lines_}, line.name);
}

bool TraceReader::ReadLinuxEvent(const LinuxLine& line, const EventSource& source) {
  Event event = {.id = source.event, .position = lines_};
  const std::string_view task = per_task_ ? ValueOfKey(line, source, task_key_) : "";
  // Each CPU has an idle task of its own, and all have the pid 0.
  const bool idle = task == "0" && (task_key_ == "task" || task_key_.ends_with("pid"));
  if (idle && source.skips_idle) return true;
  if (!task.empty()) {
    event.task = FindTask(idle ? fmt::format("swapper/{}", line.cpu) : std::string(task));
  }
  given_.assign(given_.size(), false);
  for (const std::string& key : monitor_.value_names()) {
    const std::string_view value = ValueOfKey(line, source, key);
    if (!value.empty() && !ReadValue(key, value)) return false;
  }
  return Deliver(event, monitor_.events()[source.event]);
}

}  // namespace ctxfuzz::monitor
