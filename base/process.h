// The one way to run another program: from an argument list, within limits, and never leaving a
// process behind. Safe to call from several threads.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "base/files.h"
#include "base/result.h"
#include "base/text.h"

namespace ctxfuzz {

// An exchange of short messages with a program, over its standard input and output.
struct Dialogue {
  std::string opening;
  // Takes each piece of the output, which is then not collected. Returns the reply, if any.
  std::function<std::string(std::string_view)> respond;
  // Each reply adds this to the time limit, up to `max_extra_time` in all.
  Seconds time_per_reply{0};
  Seconds max_extra_time{0};
};

struct ProcessOptions {
  Path directory;     // Empty for ours.
  Words environment;  // "NAME=value", on top of ours.
  Seconds time_limit{60};
  uint64_t memory_limit = 0;       // Bytes of address space for each process. 0 for no limit.
  size_t output_limit = 16 << 20;  // For each stream. The rest is dropped.
  // Above zero for a program that has children of its own to end: it gets SIGTERM, and this long
  // before SIGKILL. It also gets SIGTERM when we are killed.
  Seconds time_to_stop{0};
  const Dialogue* dialogue = nullptr;  // Without one, the program has no input.
};

struct ProcessResult {
  enum class End : uint8_t { kExited, kSignalled, kTimedOut, kInterrupted };

  End end = End::kExited;
  int code = 0;  // The exit status or the signal.
  std::string out;
  std::string err;
  double cpu_seconds = 0;  // With its own children.

  bool succeeded() const { return end == End::kExited && code == 0; }
};

// Runs `arguments` in a process group of its own. The whole group is killed at the
// time limit and on Ctrl-C. An error means that the program could not be started.
Result<ProcessResult> RunProcess(const Words& arguments, const ProcessOptions& options = {});

// User and system time of this process and of the children that it has waited for.
double CpuSeconds();
// The children's part of that.
double ChildCpuSeconds();

class Stopwatch {
 public:
  Seconds Elapsed() const { return std::chrono::steady_clock::now() - start_; }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace ctxfuzz
