#include "oracle/monitor/trace.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>

namespace ctxfuzz::monitor {
namespace {

// Tasks whose names are numbers below this are found without hashing.
constexpr uint32_t kNumberedTasks = 1 << 16;
// Of events that no model names. They serve only to suggest what a mistyped name was meant to be.
constexpr size_t kMaxOtherNames = 4096;
constexpr size_t kOtherNameHashes = 1 << 20;

// Space, tab, CR and the line feed that ends every line, among other control characters.
bool IsBlank(char c) { return static_cast<uint8_t>(c) <= ' '; }

char Folded(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c | 0x20) : c; }

bool SameButForCase(std::string_view a, std::string_view b) {
  return a.size() == b.size() && (a == b || std::ranges::equal(a, b, {}, Folded, Folded));
}

// The same in any letter case. Reads at most the first and the last eight bytes.
uint32_t HashName(std::string_view name) {
  uint64_t first = 0;
  uint64_t last = 0;
  if (name.size() >= 8) {
    std::memcpy(&first, name.data(), 8);
    std::memcpy(&last, name.data() + name.size() - 8, 8);
  } else {
    for (const char c : name) first = first << 8 | static_cast<uint8_t>(c);
  }
  constexpr uint64_t kCaseBits = 0x2020202020202020;
  constexpr uint64_t kOdd = 0x9e3779b97f4a7c15;
  const uint64_t mixed = ((first | kCaseBits) * kOdd) ^ ((last | kCaseBits) + name.size());
  return ((mixed ^ mixed >> 32) * kOdd) >> 32;
}

bool ParseNumber(std::string_view text, int64_t& number) {
  const auto [rest, error] = text.starts_with("0x")
                                 ? std::from_chars(text.begin() + 2, text.end(), number, 16)
                                 : std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && rest == text.end() && number <= kMaxNumber &&
         number >= -kMaxNumber;
}

// As in ftrace's "sched_switch:", a spreadsheet's "give," or a pasted no-break space.
constexpr std::string_view kDecoration = ":,;\"'[]\xc2\xa0";

bool IsDecorated(std::string_view name) {
  const auto plain = [](char c) { return Folded(c) >= 'a' && Folded(c) <= 'z'; };
  return !plain(name.front()) || !plain(name.back());
}

std::string_view Undecorated(std::string_view name) {
  name.remove_prefix(std::min(name.find_first_not_of(kDecoration), name.size()));
  return name.substr(0, name.find_last_not_of(kDecoration) + 1);
}

std::string_view Shown(std::string_view text) { return text.substr(0, 60); }

}  // namespace

TraceReader::TraceReader(Monitor& monitor, std::string task_key, EventSources mapped)
    : monitor_(monitor),
      task_key_(std::move(task_key)),
      timed_(monitor.UsesTime()),
      sources_(std::move(mapped)),
      slots_(std::bit_ceil(monitor.events().size() * 4), Event::kUnnamed),
      numbered_tasks_(kNumberedTasks, Event::kNoTask),
      counts_(monitor.events().size()),
      other_hashes_(kOtherNameHashes),
      given_(monitor.value_names().size()) {
  for (uint32_t id = 0; id < monitor.events().size(); ++id) {
    size_t slot = HashName(monitor.events()[id]);
    while (slots_[slot & (slots_.size() - 1)] != Event::kUnnamed) ++slot;
    slots_[slot & (slots_.size() - 1)] = id;
    per_task_ = per_task_ || monitor.NeedsOf(id).task;
  }
}

uint32_t TraceReader::FindEvent(std::string_view name) const {
  uint32_t in_other_case = Event::kUnnamed;
  for (size_t slot = HashName(name);; ++slot) {
    const uint32_t id = slots_[slot & (slots_.size() - 1)];
    if (id == Event::kUnnamed) return in_other_case;
    if (monitor_.events()[id] == name) return id;
    if (SameButForCase(monitor_.events()[id], name)) in_other_case = id;
  }
}

uint32_t TraceReader::FindTask(std::string_view name) {
  int64_t number = 0;
  const bool numbered = ParseNumber(name, number) && number >= 0 && number < kNumberedTasks;
  uint32_t& task = numbered
                       ? numbered_tasks_[number]
                       : named_tasks_.try_emplace(std::string(name), Event::kNoTask).first->second;
  if (task == Event::kNoTask) {
    task = task_names_.size();
    task_names_.emplace_back(Shown(name));
  }
  return task;
}

void TraceReader::NoteOtherName(std::string_view name) {
  const size_t hash = HashName(name) % kOtherNameHashes;
  if (other_hashes_[hash] || other_names_.size() == kMaxOtherNames) return;
  other_hashes_[hash] = true;
  other_names_.emplace_back(Shown(name));
}

Words TraceReader::Names() const {
  Words names;
  for (size_t id = 0; id < counts_.size(); ++id) {
    if (counts_[id] != 0) names.push_back(monitor_.events()[id]);
  }
  // A model's event that --event gives another meaning did not occur just because its name did.
  for (const std::string& name : other_names_) {
    if (FindEvent(name) == Event::kUnnamed) names.push_back(name);
  }
  return names;
}

bool TraceReader::Refuse(std::string message) {
  error_ = std::move(message);
  return false;
}

bool TraceReader::ReadField(std::string_view key, std::string_view value, Event& event) {
  if (SameButForCase(key, "time")) {
    int64_t time = 0;
    if (!ParseNumber(value, time) || time < 0) {
      if (!timed_ && event.id == Event::kUnnamed) return true;
      return Refuse(fmt::format("time must be a whole number from 0, not '{}'", Shown(value)));
    }
    if (timed_ && time < time_) {
      return Refuse(fmt::format("time goes back, from {} to {}. Sort the trace", time_, time));
    }
    if (!std::exchange(facts_.has_time, true)) first_time_ = time;
    time_ = time;
    return true;
  }
  if (SameButForCase(key, task_key_)) {
    facts_.has_tasks = true;
    if (per_task_) event.task = FindTask(value);
  }
  return event.id == Event::kUnnamed || ReadValue(key, value);
}

bool TraceReader::ReadValue(std::string_view key, std::string_view value) {
  for (size_t i = 0; i < given_.size(); ++i) {
    if (!SameButForCase(key, monitor_.value_names()[i])) continue;
    given_[i] = ParseNumber(value, monitor_.values()[i]);
    if (given_[i]) continue;
    return Refuse(fmt::format("{} must be a whole number, not '{}'", key, Shown(value)));
  }
  return true;
}

// `end` points at a line feed.
bool TraceReader::ReadLine(const char* begin, const char* end) {
  if (end - begin > static_cast<ptrdiff_t>(kMaxLineBytes)) {
    ++lines_;
    return Refuse(fmt::format("the line is longer than the limit of {} bytes", kMaxLineBytes));
  }
  if (lines_++ == 0) {
    const std::string_view line = StripBom({begin, end});
    if (Contains(line, {"\0", 1})) return Refuse("this is not UTF-8 text. Save it as UTF-8");
    begin = end - line.size();
  }
  if (plain_) return ReadPlainLine(begin, end);
  LinuxLine line = ParseLinuxLine({begin, end});
  if (!facts_.from_linux) {
    if (line.kind == LinuxLine::Kind::kUnreadable) undecided_.Add(lines_);
    if (line.kind == LinuxLine::Kind::kUnreadable || line.kind == LinuxLine::Kind::kIgnored) {
      return ReadPlainLine(begin, end);
    }
    facts_ = {.from_linux = true, .unreadable = undecided_};
    AddTracepoints(monitor_.events(), sources_);
  }
  return ReadLinuxLine(std::move(line));
}

// `source` is the meaning to read the line in, if --event gives its name any.
bool TraceReader::ReadPlainLine(const char* begin, const char* end, const EventSource* source) {
  const char* at = begin;
  const auto next_word = [&] {
    while (at != end && IsBlank(*at)) ++at;
    return at != end && *at != '#';
  };
  const auto scan_key = [&] {
    const char* start = at;
    while (!IsBlank(*at) && *at != '=') ++at;
    return std::string_view(start, at);
  };
  if (!next_word()) return true;
  const std::string_view name = scan_key();
  if (*at == '=') return Refuse(fmt::format("expected an event's name, not '{}=...'", Shown(name)));
  if (source == nullptr && !sources_.empty()) {
    if (const auto mapped = sources_.find(Lowercase(Undecorated(name))); mapped != sources_.end()) {
      return std::ranges::all_of(mapped->second, [&](const EventSource& meaning) {
        return ReadPlainLine(begin, end, &meaning);
      });
    }
  }
  Event event = {.id = source != nullptr ? source->event : FindEvent(name), .position = lines_};
  if (event.id == Event::kUnnamed && IsDecorated(name)) {
    if (name[0] == '[' && name.data() != begin && name.data()[-1] == '\033') {
      return Refuse("the line starts with a colour code. Record the trace without colours");
    }
    event.id = FindEvent(Undecorated(name));
  }
  const bool named = event.id != Event::kUnnamed;
  plain_ = plain_ || named;
  if (!named) NoteOtherName(Undecorated(name));
  if (!named && !timed_ && !per_task_) return true;
  if (!given_.empty()) given_.assign(given_.size(), false);
  while (next_word()) {
    const std::string_view key = scan_key();
    const char* value = *at == '=' ? ++at : at;
    while (!IsBlank(*at)) ++at;
    if (!key.empty() && value != at) {
      const bool redirected = source != nullptr && !source->task_field.empty();
      if (redirected && SameButForCase(key, task_key_)) continue;
      const bool holds_task = redirected && SameButForCase(key, source->task_field);
      if (!ReadField(holds_task ? std::string_view{task_key_} : key, {value, at}, event))
        return false;
    } else if (named) {
      return Refuse(fmt::format("expected key=value, not '{}'", Shown({key.data(), at})));
    }
  }
  return Deliver(event, name);
}

bool TraceReader::Deliver(Event event, std::string_view name) {
  if (task_names_.size() > kMaxTasks)
    return Refuse(fmt::format("the limit is {} tasks", kMaxTasks));
  if (event.id != Event::kUnnamed) {
    ++counts_[event.id];
    const Monitor::Needs& needs = monitor_.NeedsOf(event.id);
    if (needs.task && event.task == Event::kNoTask) {
      return Refuse(fmt::format("the model is per task, so '{}' needs {}=", name, task_key_));
    }
    if (const auto value = needs.values ? monitor_.MissingValue(event, given_) : std::nullopt) {
      return Refuse(fmt::format("a guard of '{}' needs {}=", name, monitor_.value_names()[*value]));
    }
  }
  // Lines before the first that has a time are at that time.
  event.time = time_ - first_time_;
  if (monitor_.Take(event)) return true;
  last_name_ = name;
  return false;
}

Status TraceReader::Feed(std::string_view piece) {
  if (piece.empty()) return Ok();
  // A CRLF may be split between two pieces.
  if (std::exchange(ended_in_cr_, piece.ends_with('\r')) && piece.starts_with('\n')) {
    piece.remove_prefix(1);
  }
  return Contains(piece, "\r") ? FeedLines(NormalizeLineEnds(piece)) : FeedLines(piece);
}

Status TraceReader::FeedLines(std::string_view piece) {
  while (!piece.empty() && !monitor_.violation()) {
    const size_t length = piece.find('\n');
    if (length == std::string_view::npos) {
      partial_ += piece;
      return partial_.size() > kMaxLineBytes ? FeedLines("\n") : Ok();
    }
    std::string_view line = piece.substr(0, length + 1);
    piece.remove_prefix(line.size());
    if (!partial_.empty()) line = partial_ += line;
    const bool read = ReadLine(line.data(), &line.back());
    partial_.clear();
    if (!read && !error_.empty()) return Error{error_};
  }
  return Ok();
}

Status TraceReader::Finish() { return partial_.empty() ? Ok() : FeedLines("\n"); }

}  // namespace ctxfuzz::monitor
