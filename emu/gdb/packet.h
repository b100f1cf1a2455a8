// The framing of GDB's remote protocol: "$", a body, "#", and the body's sum as two hex digits.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ctxfuzz::gdb {

// The longest body that is read. QEMU's own are at most 4096 bytes.
inline constexpr size_t kMaxPacket = 16384;

// Escapes the bytes that have a meaning in the framing.
std::string Frame(std::string_view body);

struct Packet {
  std::string body;
  bool intact = true;  // Its checksum is right, and it was not too long.
};

class PacketReader {
 public:
  // Takes the next bytes, and returns the packets that they complete. What lies between two
  // packets, such as an acknowledgement, is dropped.
  std::vector<Packet> Read(std::string_view bytes);

 private:
  enum class Part : uint8_t { kNone, kBody, kEscaped, kChecksum };

  Part part_ = Part::kNone;
  Packet packet_;
  uint8_t sum_ = 0;
  std::string checksum_;
};

// Empty unless all of `hex` is one number that fits.
std::optional<uint32_t> ParseHex(std::string_view hex);

// Two digits for each byte.
std::string EncodeHex(std::string_view bytes);
std::optional<std::string> DecodeHex(std::string_view hex);

}  // namespace ctxfuzz::gdb
