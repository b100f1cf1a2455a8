#include "reports/progress.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

#include "base/text.h"

namespace ctxfuzz {
namespace {

// Lines in a log come further apart as a run gets older, so that a night leaves about a hundred.
Seconds LogInterval() {
  static const Stopwatch kAge;
  return std::clamp(kAge.Elapsed() / 10, Seconds(10), Seconds(600));
}

}  // namespace

Progress::Progress() : terminal_(isatty(STDERR_FILENO) != 0) {}

Progress::~Progress() { Erase(); }

void Progress::Update(std::string_view status) {
  const std::scoped_lock lock(mutex_);
  if (!terminal_) {
    if (since_shown_.Elapsed() < LogInterval()) return;
    fmt::print(stderr, "{}\n", Printable(status));
  } else {
    if (showing_ && since_shown_.Elapsed() < Seconds(0.1)) return;
    // A line that wraps could not be erased.
    winsize window{};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    const size_t width = window.ws_col != 0 ? window.ws_col : 80;
    fmt::print(stderr, "\r\033[K{}", Printable(status).substr(0, width - 1));
    showing_ = true;
  }
  since_shown_ = Stopwatch();
}

void Progress::Say(std::string_view line) {
  const std::scoped_lock lock(mutex_);
  Erase();
  fmt::print(stderr, "{}\n", Printable(line));
}

void Progress::Erase() {
  if (std::exchange(showing_, false)) std::fputs("\r\033[K", stderr);
}

}  // namespace ctxfuzz
