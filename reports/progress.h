// Progress goes to standard error: one line that updates on a terminal, plain lines in a log.
#pragma once

#include <mutex>
#include <string_view>

#include "base/process.h"

namespace ctxfuzz {

// Safe to use from several threads. The updating line is erased when this is destroyed.
class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  // Call as often as is handy. A terminal shows ten a second, and a log one in ten seconds at most.
  void Update(std::string_view status);
  // A line that stays.
  void Say(std::string_view line);

 private:
  void Erase();

  std::mutex mutex_;
  Stopwatch since_shown_;
  bool terminal_;
  bool showing_ = false;
};

}  // namespace ctxfuzz
