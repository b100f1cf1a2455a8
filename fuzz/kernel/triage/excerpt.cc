#include "fuzz/kernel/triage/excerpt.h"

#include <fmt/core.h>

#include <algorithm>

namespace ctxfuzz {
namespace {

// In lines.
constexpr size_t kAtEnd = 120;
constexpr size_t kBefore = 20;
constexpr size_t kAfter = 60;
constexpr int kInterruptsShown = 4;
constexpr int kNotesShown = 40;

}  // namespace

Words ExcerptOfTrace(const Words& trace, std::string_view cause) {
  std::vector<bool> kept(trace.size());
  const auto keep_around = [&](size_t place) {
    for (size_t i = place - std::min(place, kBefore); i < std::min(place + kAfter, kept.size());
         ++i) {
      kept[i] = true;
    }
  };
  const std::string at_cause = fmt::format(" {} ", cause);
  int notes = 0;
  int interrupts = 0;
  bool cause_shown = cause.empty();
  for (size_t i = trace.size(); i-- > 0;) {
    const bool note = trace[i].starts_with("-- ");
    if (trace.size() - i <= kAtEnd || (note && ++notes <= kNotesShown)) kept[i] = true;
    if (note && Contains(trace[i], ", at ") && ++interrupts <= kInterruptsShown) keep_around(i);
    if (trace[i].starts_with("-- swap")) keep_around(i);
    if (!note && !cause_shown && Contains(trace[i], at_cause)) {
      keep_around(i);
      cause_shown = true;
    }
  }
  Words excerpt;
  size_t gap = 0;
  for (size_t i = 0; i < trace.size(); ++i) {
    gap += kept[i] ? 0 : 1;
    if (!kept[i]) continue;
    if (gap != 0) excerpt.push_back(fmt::format("... {} left out", Plural(gap, "line")));
    excerpt.push_back(trace[i]);
    gap = 0;
  }
  return excerpt;
}

}  // namespace ctxfuzz
