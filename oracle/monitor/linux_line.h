// One line of the text that ftrace, `trace-cmd report` or `perf script` prints:
//
//   Motor Loop-412  (  400) [001] d..2.  58.100207: sched_switch: prev_pid=412 ...     ftrace
//   Motor Loop-412   1d..2.  207us+: sched_switch: prev_pid=412 ...                    latency
//   format Motor Loop   400/412 [001]  58.100207:  1 sched:sched_switch: prev_pid=412 ...     perf
//
// A task's name may hold anything, so the columns are read backwards from the timestamp.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace ctxfuzz::monitor {

struct LinuxLine {
  enum class Kind : uint8_t {
    kUnreadable,
    kEvent,
    kLoss,         // The tracer says that it lost events.
    kOverwritten,  // ftrace's header says that the oldest events were overwritten.
    kHeader,       // Any other line that only these tools print.
    kIgnored,      // A blank line, a comment or a stack frame.
  };

  Kind kind = Kind::kUnreadable;
  std::string_view pid;  // Of the running thread. Empty if the column is absent, as is `cpu`.
  std::string_view cpu;  // Without leading zeros.
  int64_t time = 0;
  bool in_nanoseconds = false;  // Clocks such as x86-tsc and counter have no unit.
  std::string name;             // Without its subsystem.
  std::string_view fields;

  // The value of KEY= among `fields`, or empty. Also reads the short forms that trace-cmd and perf
  // give the scheduler's events: "logger:77 [120] S ==> swapper/1:0 [120]".
  std::string_view Field(std::string_view key) const;
};

// The result points into `text`, which has no line feed.
LinuxLine ParseLinuxLine(std::string_view text);

}  // namespace ctxfuzz::monitor
