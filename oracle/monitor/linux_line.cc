#include "oracle/monitor/linux_line.h"

#include "base/text.h"
#include "oracle/monitor/automaton.h"

namespace ctxfuzz::monitor {
namespace {

using LineKind = LinuxLine::Kind;

constexpr std::string_view kDigits = "0123456789";
constexpr size_t kAbsent = std::string_view::npos;

bool IsNumeral(std::string_view text) {
  return !text.empty() && text.find_first_not_of(kDigits) == kAbsent;
}

std::string_view LeadingDigits(std::string_view text) {
  return text.substr(0, text.find_first_not_of(kDigits));
}

std::string_view WithoutZeros(std::string_view digits) {
  while (digits.size() > 1 && digits[0] == '0') digits.remove_prefix(1);
  return digits;
}

std::string_view FirstWord(std::string_view text) {
  return text.substr(0, text.find_first_of(" \t"));
}

std::string_view LastWord(std::string_view text) {
  return text.substr(text.find_last_of(" \t") + 1);
}

std::string_view DropFirstWord(std::string_view text) {
  return Trim(text.substr(FirstWord(text).size()));
}

std::string_view DropLastWord(std::string_view text) {
  return Trim(text.substr(0, text.size() - LastWord(text).size()));
}

// Appends the digits of `word` to `number`. False if it is no numeral, or the result is too large.
bool AppendDigits(std::string_view word, int64_t& number) {
  if (!IsNumeral(word)) return false;
  for (const char digit : word) {
    if (number >= kMaxNumber / 10) return false;
    number = number * 10 + (digit - '0');
  }
  return true;
}

// "58.100207" in seconds, "207us", or a bare count.
bool ReadTimestamp(std::string_view word, LinuxLine& line) {
  constexpr std::string_view kNanoseconds = "000000000";
  const size_t point = word.find('.');
  line.in_nanoseconds = !IsNumeral(word);
  if (word.ends_with("us")) {
    return AppendDigits(word.substr(0, word.size() - 2), line.time) &&
           AppendDigits("000", line.time);
  }
  if (point == kAbsent) return AppendDigits(word, line.time);
  const std::string_view fraction = word.substr(point + 1, kNanoseconds.size());
  return AppendDigits(word.substr(0, point), line.time) && AppendDigits(fraction, line.time) &&
         (fraction.size() == kNanoseconds.size() ||
          AppendDigits(kNanoseconds.substr(fraction.size()), line.time));
}

// Takes "[001]", "[001] d..2." or "1d..2." off the end of `columns`.
void ReadCpuColumn(std::string_view& columns, LinuxLine& line) {
  for (const std::string_view rest : {columns, DropLastWord(columns)}) {
    const size_t open = rest.rfind('[');
    if (!rest.ends_with(']') || open == kAbsent) continue;
    const std::string_view digits = Trim(rest.substr(open + 1, rest.size() - open - 2));
    if (!IsNumeral(digits)) continue;
    line.cpu = WithoutZeros(digits);
    columns = Trim(rest.substr(0, open));
    return;
  }
  // The flags start with whether interrupts are off, and there are at least three.
  const std::string_view word = LastWord(columns);
  const std::string_view digits = LeadingDigits(word);
  if (!digits.empty() && word.size() >= digits.size() + 3 &&
      Contains(".dDbX", word.substr(digits.size(), 1))) {
    line.cpu = digits;
    columns = DropLastWord(columns);
  }
}

// All that comes before the colon of the timestamp.
bool ReadColumns(std::string_view columns, LinuxLine& line) {
  // The latency format marks a long delay.
  if (!columns.empty() && Contains("+!#*@$", columns.substr(columns.size() - 1))) {
    columns.remove_suffix(1);
  }
  columns = Trim(columns);
  if (!ReadTimestamp(LastWord(columns), line)) return false;
  columns = DropLastWord(columns);
  ReadCpuColumn(columns, line);
  if (line.cpu.empty() && !line.in_nanoseconds) return false;
  // The thread group.
  if (columns.ends_with(')')) columns = Trim(columns.substr(0, columns.rfind('(')));
  const size_t start = columns.find_last_not_of(kDigits) + 1;
  if (start == 0 || Contains("-/ \t", columns.substr(start - 1, 1)))
    line.pid = columns.substr(start);
  return !line.pid.empty() || !line.cpu.empty();
}

// All that comes after it.
void ReadEventName(std::string_view rest, LinuxLine& line) {
  // perf's sample period, and the difference that trace-cmd's --ts-diff adds.
  if (IsNumeral(FirstWord(rest)) || rest.starts_with("(+")) rest = DropFirstWord(rest);
  std::string_view name = FirstWord(rest);
  line.fields = DropFirstWord(rest);
  // ftrace prints the tracepoints of system calls as "sys_read(fd: 3)" and "sys_read -> 0x1".
  if (name.starts_with("sys_") && (Contains(name, "(") || line.fields.starts_with("->"))) {
    line.name = fmt::format("sys_{}_{}", Contains(name, "(") ? "enter" : "exit",
                            name.substr(4, name.find('(') - 4));
    return;
  }
  if (name.ends_with(':')) name.remove_suffix(1);
  line.name = name.substr(name.rfind(':') + 1);
}

// "# entries-in-buffer/entries-written: 140080/250280   #P:4"
bool SaysOverwritten(std::string_view text) {
  constexpr std::string_view kMark = "entries-written: ";
  if (!Contains(text, kMark)) return false;
  const std::string_view counts = FirstWord(text.substr(text.find(kMark) + kMark.size()));
  return LeadingDigits(counts) != counts.substr(counts.find('/') + 1);
}

// A line without a timestamp.
LinuxLine ReadRemark(std::string_view text) {
  // "CPU:2 [LOST 35 EVENTS]" from ftrace, and "CPU:2 [35 EVENTS DROPPED]" from trace-cmd.
  if (const size_t cpu = text.find("CPU:"); cpu != kAbsent && Contains(text, "EVENTS")) {
    return {.kind = LineKind::kLoss, .cpu = LeadingDigits(text.substr(cpu + 4))};
  }
  if (Contains(text, "PERF_RECORD_LOST") ||
      (text.starts_with("Processed ") && Contains(text, " and lost "))) {
    return {.kind = LineKind::kLoss};
  }
  if ((text.starts_with("cpus=") && IsNumeral(text.substr(5))) || text.starts_with("version = ") ||
      (text.starts_with("CPU ") && text.ends_with(" is empty"))) {
    return {.kind = LineKind::kHeader};
  }
  // Frames of a stack: "=> schedule" from ftrace, and "ffffffff81a2 schedule ([kernel])" from perf.
  const bool address = FirstWord(text).find_first_not_of("0123456789abcdef") == kAbsent;
  const bool frame = text.starts_with("=>") || (address && text.ends_with(')'));
  return {.kind = frame ? LineKind::kIgnored : LineKind::kUnreadable};
}

LinuxLine ReadComment(std::string_view text) {
  // "##### CPU 2 buffer started ####": that CPU's earlier events were overwritten.
  if (text.starts_with("##### CPU ") && Contains(text, "buffer started")) {
    return {.kind = LineKind::kLoss, .cpu = LeadingDigits(text.substr(10))};
  }
  if (SaysOverwritten(text)) return {.kind = LineKind::kOverwritten};
  return {.kind = text.starts_with("# tracer: ") ? LineKind::kHeader : LineKind::kIgnored};
}

// Of "NAME:PID [PRIORITY] STATE".
std::string_view ShortField(std::string_view text, std::string_view key) {
  const size_t open = text.rfind(" [");
  const size_t close = text.find(']', open);
  if (close == kAbsent) return {};
  if (key == "pid") return LeadingDigits(text.substr(text.rfind(':', open) + 1));
  if (key == "prio") return text.substr(open + 2, close - open - 2);
  if (key == "state") return FirstWord(Trim(text.substr(close + 1)));
  const size_t cpu = text.find("CPU:", close);
  return key == "target_cpu" && cpu != kAbsent ? LeadingDigits(text.substr(cpu + 4)) : "";
}

}  // namespace

std::string_view LinuxLine::Field(std::string_view key) const {
  for (size_t at = fields.find(key); at != kAbsent; at = fields.find(key, at + 1)) {
    const std::string_view rest = fields.substr(at + key.size());
    if (rest.starts_with('=') && (at == 0 || Contains(" \t,([", fields.substr(at - 1, 1)))) {
      return rest.substr(1, rest.find_first_of(" \t,)]") - 1);
    }
  }
  if (!name.starts_with("sched_")) return {};
  const size_t arrow = fields.find(" ==> ");
  if (arrow == kAbsent) return ShortField(fields, key);
  if (key.starts_with("prev_")) return ShortField(fields.substr(0, arrow), key.substr(5));
  return key.starts_with("next_") ? ShortField(fields.substr(arrow), key.substr(5)) : "";
}

LinuxLine ParseLinuxLine(std::string_view text) {
  // The name of a task is padded on the left, so it never starts a comment.
  if (text.starts_with('#')) return ReadComment(Trim(text));
  text = Trim(text);
  if (text.empty()) return {.kind = LineKind::kIgnored};
  // The columns are short, and a search along all of a long line would be quadratic.
  constexpr size_t kWidestColumns = 256;
  for (size_t colon = text.find(": "); colon < kWidestColumns; colon = text.find(": ", colon + 1)) {
    LinuxLine line;
    if (!ReadColumns(text.substr(0, colon), line)) continue;
    ReadEventName(Trim(text.substr(colon + 1)), line);
    if (line.name.empty()) break;
    line.kind = line.name.starts_with("PERF_RECORD_LOST") ? LineKind::kLoss : LineKind::kEvent;
    return line;
  }
  return text.starts_with('#') ? ReadComment(text) : ReadRemark(text);
}

}  // namespace ctxfuzz::monitor
