#include "emu/gdb/packet.h"

#include <charconv>
#include <utility>

#include "base/text.h"

namespace ctxfuzz::gdb {
namespace {

// The byte after it is the real one with these bits flipped.
constexpr char kEscape = '}';
constexpr char kEscapeBits = 0x20;

}  // namespace

std::string Frame(std::string_view body) {
  std::string escaped;
  for (const char c : body) {
    const bool special = Contains("$#}*", {&c, 1});
    if (special) escaped += kEscape;
    escaped += special ? static_cast<char>(c ^ kEscapeBits) : c;
  }
  uint8_t sum = 0;
  for (const char c : escaped) sum += static_cast<uint8_t>(c);
  return fmt::format("${}#{:02x}", escaped, sum);
}

std::vector<Packet> PacketReader::Read(std::string_view bytes) {
  using enum Part;
  std::vector<Packet> packets;
  for (const char c : bytes) {
    if (c == '$') {
      *this = {};
      part_ = kBody;
    } else if (part_ == kChecksum) {
      checksum_ += c;
      if (checksum_.size() < 2) continue;
      packet_.intact &= ParseHex(checksum_) == uint32_t{sum_};
      packets.push_back(std::exchange(packet_, {}));
      part_ = kNone;
    } else if (part_ != kNone && c == '#') {
      part_ = kChecksum;
    } else if (part_ != kNone) {
      sum_ += static_cast<uint8_t>(c);
      const bool escaped = part_ == kEscaped;
      part_ = !escaped && c == kEscape ? kEscaped : kBody;
      if (part_ == kEscaped) continue;
      packet_.intact &= packet_.body.size() < kMaxPacket;
      if (packet_.intact) packet_.body += escaped ? static_cast<char>(c ^ kEscapeBits) : c;
    }
  }
  return packets;
}

std::optional<uint32_t> ParseHex(std::string_view hex) {
  uint32_t value = 0;
  const auto [end, error] = std::from_chars(hex.data(), hex.data() + hex.size(), value, 16);
  if (error != std::errc() || end != hex.data() + hex.size()) return std::nullopt;
  return value;
}

std::string EncodeHex(std::string_view bytes) {
  std::string hex;
  for (const char c : bytes) hex += fmt::format("{:02x}", static_cast<uint8_t>(c));
  return hex;
}

std::optional<std::string> DecodeHex(std::string_view hex) {
  if (hex.size() % 2 != 0) return std::nullopt;
  std::string bytes;
  for (size_t i = 0; i < hex.size(); i += 2) {
    const std::optional<uint32_t> byte = ParseHex(hex.substr(i, 2));
    if (!byte) return std::nullopt;
    bytes += static_cast<char>(*byte);
  }
  return bytes;
}

}  // namespace ctxfuzz::gdb
