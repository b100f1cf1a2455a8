// Content hashes that are the same on every machine. They resist accidents, not attacks.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace ctxfuzz {

uint64_t Hash(std::string_view bytes);

// The first `digits` (at most 32) hexadecimal digits of a 128-bit hash.
std::string HexHash(std::string_view bytes, size_t digits = 32);

}  // namespace ctxfuzz
