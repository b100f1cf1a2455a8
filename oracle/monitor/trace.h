// Reads a trace, in pieces of any size and in constant memory, into a monitor.
//
// A line is an event's name and key=value pairs. `task` is any word, and `time` a whole number that
// never falls; a line without one has the time of the line before. Names and keys may be in any
// letter case. Blank lines and comments are skipped. So are events that no model names, but for
// their time and task.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "oracle/monitor/monitor.h"

namespace ctxfuzz::monitor {

class TraceReader {
 public:
  static constexpr size_t kMaxLineBytes = 65'536;
  static constexpr size_t kMaxTasks = 65'536;

  // `task_key` names the instance of a per-task rule: "task", "cpu".
  TraceReader(Monitor& monitor, std::string task_key);

  // Both do nothing once there is a violation. An error is about the line `lines()`.
  Status Feed(std::string_view piece);
  Status Finish();

  uint64_t lines() const { return lines_; }
  uint64_t events() const { return events_; }  // Those that a model names.
  bool saw_time() const { return saw_time_; }
  bool saw_tasks() const { return saw_tasks_; }
  const std::string& TaskName(uint32_t task) const { return task_names_[task]; }
  // The name on the line of the violation.
  const std::string& last_name() const { return last_name_; }

 private:
  // These return false after setting `error_`, or on a violation.
  bool ReadLine(const char* begin, const char* end);
  bool ReadField(std::string_view key, std::string_view value, Event& event);
  bool Refuse(std::string message);

  uint32_t FindEvent(std::string_view name) const;
  uint32_t FindTask(std::string_view name);

  Monitor& monitor_;
  const std::string task_key_;
  const bool timed_;
  bool per_task_ = false;
  std::vector<uint32_t> slots_;  // An open hash table of events.
  std::vector<uint32_t> numbered_tasks_;
  std::unordered_map<std::string, uint32_t> named_tasks_;
  Words task_names_;
  std::vector<bool> given_;
  std::string partial_;  // A line whose end has not come yet.
  std::string error_;
  std::string last_name_;
  int64_t time_ = 0;
  int64_t first_time_ = 0;
  uint64_t lines_ = 0;
  uint64_t events_ = 0;
  bool saw_time_ = false;
  bool saw_tasks_ = false;
};

}  // namespace ctxfuzz::monitor
