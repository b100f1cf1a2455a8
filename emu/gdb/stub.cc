#include "emu/gdb/stub.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "emu/gdb/registers.h"

namespace ctxfuzz::gdb {
namespace {

// An empty answer says that a request is not known.
constexpr const char* kUnknown = "";
constexpr const char* kError = "E01";

// So that an answer fits in a packet, even with two characters for each byte.
constexpr uint32_t kMostBytesAtOnce = kMaxPacket / 4;

// Empty unless it is exactly `count` numbers with commas between them.
std::vector<uint32_t> ParseNumbers(std::string_view list, size_t count) {
  std::vector<uint32_t> numbers;
  for (const std::string& word : Split(list, ',')) {
    const std::optional<uint32_t> number = ParseHex(word);
    if (!number) return {};
    numbers.push_back(*number);
  }
  return numbers.size() == count ? numbers : std::vector<uint32_t>();
}

// A qXfer request ends with ":OFFSET,LENGTH".
std::string Transfer(std::string_view request, const std::string& text) {
  const std::vector<uint32_t> range = ParseNumbers(request.substr(request.rfind(':') + 1), 2);
  if (range.empty() || range[0] > text.size()) return kError;
  const std::string part = text.substr(range[0], std::min(range[1], kMostBytesAtOnce));
  return (range[0] + part.size() == text.size() ? "l" : "m") + part;
}

}  // namespace

// GDB waits for each answer. So several packets at once are one that it has sent again, as it does
// on a pipe while the image is still being built.
std::string Stub::Receive(std::string_view bytes) {
  const std::vector<Packet> packets = reader_.Read(bytes);
  if (packets.empty()) return "";
  if (!packets.back().intact) return "-";
  if (packets.back().body == "k") {
    finished_ = true;
    return "+";
  }
  const std::string answer = Answer(packets.back().body);
  return "+" + std::exchange(printed_, "") + Frame(answer);
}

std::string Stub::Answer(std::string_view request) {
  if (request == "vCont?") return "vCont;c;C;s;S";
  if (request.starts_with("vCont;")) return AnswerContinue(request.substr(6));
  if (request == "c" || request == "bc") return Resume(request == "c", std::nullopt);
  if (request == "s" || request == "bs")
    return Resume(request == "s", resumed_.value_or(selected_));
  switch (request.empty() ? '\0' : request[0]) {
    case '?':
      return Trap(run_.CoreAt(position_));
    case 'g':
    case 'p':
    case 'm':
      return AnswerRead(request);
    case 'G':
    case 'P':
    case 'M':
      return kError;
    case 'Z':
    case 'z':
      return SetPoint(request);
    case 'q':
      return AnswerQuery(request);
    case 'D':
      finished_ = true;
      return "OK";
    case 'H':
      if (request.starts_with("Hg")) selected_ = CoreOf(request.substr(2)).value_or(selected_);
      if (request.starts_with("Hc")) resumed_ = CoreOf(request.substr(2));
      return "OK";
    case 'T':
      return CoreOf(request.substr(1)) ? "OK" : kError;
    default:
      return kUnknown;
  }
}

std::string Stub::AnswerQuery(std::string_view request) {
  if (request.starts_with("qSupported")) {
    return fmt::format(
        "PacketSize={:x};qXfer:features:read+;qXfer:exec-file:read+;vContSupported+;"
        "ReverseStep+;ReverseContinue+",
        kMaxPacket);
  }
  if (request.starts_with("qXfer:features:read:target.xml:")) {
    return Transfer(request, DescribeTarget(run_.target()));
  }
  if (request.starts_with("qXfer:exec-file:read:")) return Transfer(request, run_.image_path());
  if (request.starts_with("qRcmd,")) return Monitor(request.substr(6));
  if (request.starts_with("qAttached")) return "1";
  if (request == "qC") return fmt::format("QC{}", selected_ + 1);
  if (request == "qfThreadInfo") return std::string("m1,2,3,4", 2 * run_.cores());
  if (request.starts_with("qThreadExtraInfo,") && run_.cores() > 1)
    return EncodeHex(fmt::format("core {}", CoreOf(request.substr(17)).value_or(0)));
  if (request == "qsThreadInfo") return "l";
  return kUnknown;
}

std::string Stub::AnswerRead(std::string_view request) {
  if (request[0] == 'm') {
    const std::vector<uint32_t> range = ParseNumbers(request.substr(1), 2);
    if (range.empty()) return kError;
    const std::string bytes =
        run_.Memory(position_, range[0], std::min(range[1], kMostBytesAtOnce));
    return bytes.empty() ? kError : EncodeHex(bytes);
  }
  const Words registers = run_.Registers(position_, selected_);
  if (request[0] == 'g') return EncodeHex(Join(registers, ""));
  const std::optional<uint32_t> number = ParseHex(request.substr(1));
  return number && *number < registers.size() ? EncodeHex(registers[*number]) : kError;
}

// "Z" sets one and "z" removes it. Its type, address and size follow. Types 0 and 1 are
// breakpoints.
std::string Stub::SetPoint(std::string_view request) {
  const std::vector<uint32_t> fields = ParseNumbers(request.substr(1), 3);
  if (fields.empty()) return kError;
  if (fields[0] > static_cast<uint32_t>(Watchpoint::Kind::kAccess)) return kUnknown;
  const bool set = request[0] == 'Z';
  if (fields[0] < static_cast<uint32_t>(Watchpoint::Kind::kWrite)) {
    if (set) breakpoints_.insert(fields[1]);
    if (!set) breakpoints_.extract(fields[1]);
    return "OK";
  }
  const Watchpoint watchpoint = {static_cast<Watchpoint::Kind>(fields[0]), fields[1], fields[2]};
  if (!set) {
    watchpoints_.erase(watchpoint);
    return "OK";
  }
  if (watchpoint.size == 0 || watchpoint.size > kMostBytesAtOnce) return kError;
  if (!triggers_.contains(watchpoint)) triggers_[watchpoint] = run_.Triggers(watchpoint);
  watchpoints_.insert(watchpoint);
  return "OK";
}

std::string Stub::Monitor(std::string_view hex) {
  const std::string command = Lowercase(Trim(DecodeHex(hex).value_or("")));
  Print(command == "steps"     ? run_.DescribeSteps(position_)
        : command == "failure" ? run_.DescribeFailure()
                               : "monitor steps    the calls and interrupts, and where you are\n"
                                 "monitor failure  what goes wrong at the end\n");
  return "OK";
}

// Threads count from 1. Empty for "any" and "all".
std::optional<int> Stub::CoreOf(std::string_view thread) const {
  const uint32_t number = ParseHex(thread).value_or(0);
  if (number == 0 || std::cmp_greater(number, run_.cores())) return std::nullopt;
  return static_cast<int>(number) - 1;
}

std::string Stub::Trap(int core) { return fmt::format("T05thread:{};", (selected_ = core) + 1); }

// The other cores go on as they did in the run, whatever GDB asks of them.
std::string Stub::AnswerContinue(std::string_view actions) {
  for (const std::string& action : Split(actions, ';')) {
    if (!Lowercase(action).starts_with('s')) continue;
    const size_t colon = action.find(':');
    return Resume(true, colon == std::string::npos
                            ? selected_
                            : CoreOf(action.substr(colon + 1)).value_or(selected_));
  }
  return Resume(true, std::nullopt);
}

// On ARM, GDB expects a watchpoint to stop the core short of the access, in either direction. It
// then steps over that by itself.
std::string Stub::Resume(bool forwards, std::optional<int> stepped) {
  const std::vector<uint32_t>& pcs = run_.pcs();
  while (forwards ? position_ + 1 < pcs.size() : position_ > 0) {
    const size_t next = forwards ? position_ + 1 : position_ - 1;
    const int core = run_.CoreAt(std::min(position_, next));
    const std::string watch = TriggeredWatchpoint(std::min(position_, next));
    if (!watch.empty() && stepped.value_or(core) == core) return Trap(core) + watch;
    position_ = next;
    if (stepped ? core == stepped : breakpoints_.contains(pcs[position_]))
      return Trap(stepped.value_or(run_.CoreAt(position_)));
  }
  if (forwards) Print(run_.DescribeFailure());
  return fmt::format("{}replaylog:{};", Trap(stepped.value_or(run_.CoreAt(position_))),
                     forwards ? "end" : "begin");
}

std::string Stub::TriggeredWatchpoint(size_t position) const {
  using enum Watchpoint::Kind;
  for (const Watchpoint& watchpoint : watchpoints_) {
    if (!triggers_.at(watchpoint).contains(position)) continue;
    const char* prefix = watchpoint.kind == kRead ? "r" : watchpoint.kind == kAccess ? "a" : "";
    return fmt::format("{}watch:{:x};", prefix, watchpoint.address);
  }
  return "";
}

void Stub::Print(std::string_view text) {
  const std::string printable = Printable(text);
  for (size_t at = 0; at < printable.size(); at += kMostBytesAtOnce) {
    printed_ += Frame("O" + EncodeHex(printable.substr(at, kMostBytesAtOnce)));
  }
}

}  // namespace ctxfuzz::gdb
