// With `-semihosting-config target=gdb`, QEMU opens no file and runs no command for its guest. It
// passes each such request to its debugger, in the File-I/O extension of GDB's remote protocol.
// This is that debugger. It has no code that touches the host: it collects what is printed, and
// ends the run at any request that is not about the console.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "emu/gdb/packet.h"

namespace ctxfuzz {

class QemuConsole {
 public:
  static constexpr size_t kMaxOutput = 1 << 20;  // The rest is dropped.

  // The first thing to send, which starts the guest.
  static std::string Start();
  // Takes the next bytes from QEMU, and returns those to send back.
  std::string Receive(std::string_view bytes);

  const std::string& output() const { return output_; }
  // The guest's exit status, once it has asked to exit.
  std::optional<int> status() const { return status_; }
  // The semihosting request that ended the run, such as "SYS_SYSTEM". Otherwise empty.
  const std::string& refused() const { return refused_; }

 private:
  std::string Answer(std::string_view packet);
  std::string AnswerRequest(std::string_view request);
  std::string ContinueWrite();

  gdb::PacketReader reader_;
  std::string output_;
  std::optional<int> status_;
  std::string refused_;
  // The write whose text is being fetched.
  uint32_t address_ = 0;
  uint32_t size_ = 0;
  uint32_t fetched_ = 0;
  bool fetching_ = false;
};

}  // namespace ctxfuzz
