#include "fuzz/kernel/triage/lanes.h"

#include <fmt/format.h>

namespace ctxfuzz {

Words DescribeLanes(const std::vector<TimelineEvent>& timeline, int cores, size_t most) {
  using enum TimelineEvent::Kind;
  const auto row = [&](const std::string& step, Core core, const std::string& who,
                       const std::string& text) {
    std::string line = fmt::format("{:>2}", step);
    for (int i = 0; i < cores; ++i) line += fmt::format("  {:<7}", i == Index(core) ? who : ".");
    line += "  " + text;
    return line.substr(0, line.find_last_not_of(' ') + 1);
  };
  Words lines;
  const TimelineEvent* before = nullptr;
  for (const TimelineEvent& event : timeline) {
    const std::string task = fmt::format("task {}", Index(event.task));
    const bool at_once = before != nullptr && before->kind == kCall && before->task == event.task &&
                         before->core == event.core;
    if (event.kind == kCall) {
      lines.push_back(row(std::to_string(event.step), event.core, task, event.text));
    } else if (event.kind == kReturn && at_once) {
      if (!event.text.empty()) lines.back() += "  ->  " + event.text;
    } else if (event.kind == kReturn) {
      // Task 0 is there from the start.
      if (before != nullptr)
        lines.push_back(row("", event.core, task, event.text.empty() ? "goes on" : event.text));
    } else {
      lines.push_back(row("", event.core,
                          event.kind == kIdle   ? "idle"
                          : event.kind == kSwap ? "SWAP"
                                                : "handler",
                          event.kind == kIdle ? "" : event.text));
    }
    before = &event;
  }
  if (lines.empty()) return lines;
  if (lines.size() > most) {
    const size_t dropped = lines.size() - most;
    lines.erase(lines.begin() + 1, lines.end() - static_cast<ptrdiff_t>(most));
    lines[0] = fmt::format("... {} before these", dropped);
  }
  std::string heading = "  ";
  for (int i = 0; i < cores; ++i) heading += fmt::format("  core {} ", i);
  heading.pop_back();
  lines.insert(lines.begin(), heading);
  return lines;
}

}  // namespace ctxfuzz
