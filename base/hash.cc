#include "base/hash.h"

#include <fmt/core.h>
#include <xxhash.h>

namespace ctxfuzz {

uint64_t Hash(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

std::string HexHash(std::string_view bytes, size_t digits) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64).substr(0, digits);
}

}  // namespace ctxfuzz
