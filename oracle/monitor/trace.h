// Reads a trace, in pieces of any size and in constant memory, into a monitor.
//
// In the plain format, a line is an event's name and key=value pairs. `task` is any word, and
// `time` a whole number that never falls; a line without one has the time of the line before. Names
// and keys may be in any letter case. Blank lines and comments are skipped. So are events that no
// model names, but for their time and task.
//
// A line as in linux_line.h that comes before any plain event of a model makes it a Linux trace.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "oracle/monitor/linux_line.h"
#include "oracle/monitor/monitor.h"
#include "oracle/monitor/tracepoints.h"

namespace ctxfuzz::monitor {

// Lines of one sort.
struct LineTally {
  uint64_t count = 0;
  uint64_t first = 0;

  void Add(uint64_t line) { first = count++ == 0 ? line : first; }
};

// What a trace held, besides events for the monitor.
struct TraceFacts {
  bool has_time = false;
  bool has_tasks = false;
  // The rest is of a Linux trace.
  bool from_linux = false;
  bool several_cpus = false;
  bool unitless_time = false;
  LineTally unreadable;
  LineTally losses;
  LineTally out_of_order;  // Each is taken to be at the time of the line before.
};

class TraceReader {
 public:
  static constexpr size_t kMaxLineBytes = 65'536;
  static constexpr size_t kMaxTasks = 65'536;

  // `task_key` names the instance of a per-task rule: "task", "cpu".
  TraceReader(Monitor& monitor, std::string task_key, EventSources mapped = {});

  // Both do nothing once there is a violation. An error is about the line `lines()`.
  Status Feed(std::string_view piece);
  Status Finish();

  uint64_t lines() const { return lines_; }
  // How often each of the monitor's events occurred.
  const std::vector<uint64_t>& counts() const { return counts_; }
  // Of the events that occurred: those of the models, and the first few thousand others.
  Words Names() const;
  const TraceFacts& facts() const { return facts_; }
  const std::string& TaskName(uint32_t task) const { return task_names_[task]; }
  // The event on the line of the violation.
  const std::string& last_name() const { return last_name_; }

 private:
  // These return false after setting `error_`, or on a violation.
  Status FeedLines(std::string_view piece);  // Its lines end in LF.
  bool ReadLine(const char* begin, const char* end);
  bool ReadPlainLine(const char* begin, const char* end, const EventSource* source = nullptr);
  bool ReadField(std::string_view key, std::string_view value, Event& event);
  bool ReadValue(std::string_view key, std::string_view value);
  bool ReadLinuxLine(LinuxLine line);
  bool ReadLinuxEvent(const LinuxLine& line, const EventSource& source);
  bool Deliver(Event event, std::string_view name);
  bool Refuse(std::string message);

  uint32_t FindEvent(std::string_view name) const;
  uint32_t FindTask(std::string_view name);
  void NoteOtherName(std::string_view name);

  Monitor& monitor_;
  const std::string task_key_;
  const bool timed_;
  EventSources sources_;
  bool per_task_ = false;
  bool plain_ = false;           // Known to be.
  std::vector<uint32_t> slots_;  // An open hash table of events.
  std::vector<uint32_t> numbered_tasks_;
  std::unordered_map<std::string, uint32_t> named_tasks_;
  Words task_names_;
  std::vector<uint64_t> counts_;
  Words other_names_;
  std::vector<bool> other_hashes_;
  std::vector<bool> given_;
  std::string partial_;       // A line whose end has not come yet.
  bool ended_in_cr_ = false;  // Whether the last piece did.
  std::string error_;
  std::string last_name_;
  std::string first_cpu_;
  int64_t time_ = 0;
  int64_t first_time_ = 0;
  uint64_t lines_ = 0;
  LineTally undecided_;  // Lines that are unreadable if this turns out to be a Linux trace.
  TraceFacts facts_;
};

}  // namespace ctxfuzz::monitor
