#include "emu/qemu/console.h"

#include <algorithm>
#include <map>

#include "base/text.h"

namespace ctxfuzz {
namespace {

// QEMU's packets hold 4096 characters, and a byte takes two.
constexpr uint32_t kFetchBytes = 1024;

uint32_t GdbNumber(std::string_view hex) { return gdb::ParseHex(hex).value_or(0); }

}  // namespace

std::string QemuConsole::Start() { return gdb::Frame("c"); }

// A pipe loses nothing, so checksums are not checked. QEMU takes a packet as an acknowledgement.
std::string QemuConsole::Receive(std::string_view bytes) {
  std::string reply;
  for (const gdb::Packet& packet : reader_.Read(bytes)) {
    const std::string answer = Answer(packet.body);
    if (!answer.empty()) reply += gdb::Frame(answer);
  }
  return reply;
}

std::string QemuConsole::Answer(std::string_view packet) {
  if (std::exchange(fetching_, false)) {
    // Memory comes in lower case, so this is an error. 0xe is EFAULT.
    if (packet.empty() || packet.starts_with('E')) return "F-1,e";
    for (size_t i = 0; i + 1 < packet.size() && output_.size() < kMaxOutput; i += 2, ++fetched_) {
      output_ += static_cast<char>(GdbNumber(packet.substr(i, 2)));
    }
    return ContinueWrite();
  }
  if (packet.starts_with('W')) status_ = static_cast<int>(GdbNumber(packet.substr(1)));
  return packet.starts_with('F') ? AnswerRequest(packet.substr(1)) : "";
}

// Nothing is ever opened, so a descriptor is one of the console's three.
std::string QemuConsole::AnswerRequest(std::string_view request) {
  const Words words = Split(request, ',');
  const std::string call = words.empty() ? "" : words[0];
  if (call == "write" && words.size() == 4) {
    address_ = GdbNumber(words[2]);
    size_ = GdbNumber(words[3]);
    fetched_ = 0;
    return ContinueWrite();
  }
  if (call == "close") return "F0";
  if (call == "isatty") return "F1";
  if (call == "lseek" || call == "fstat") return "F-1,1d";  // ESPIPE
  static const std::map<std::string, std::string> kNames = {{"open", "SYS_OPEN"},
                                                            {"read", "SYS_READ or SYS_READC"},
                                                            {"unlink", "SYS_REMOVE"},
                                                            {"rename", "SYS_RENAME"},
                                                            {"system", "SYS_SYSTEM"}};
  refused_ = kNames.contains(call) ? kNames.at(call) : "'" + call + "'";
  return "k";
}

std::string QemuConsole::ContinueWrite() {
  if (fetched_ >= size_ || output_.size() == kMaxOutput) return fmt::format("F{:x}", size_);
  fetching_ = true;
  return fmt::format("m{:x},{:x}", address_ + fetched_, std::min(size_ - fetched_, kFetchBytes));
}

}  // namespace ctxfuzz
