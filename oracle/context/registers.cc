#include "oracle/context/registers.h"

#include <cstring>

namespace ctxfuzz {

uint64_t Differences(std::span<const uint64_t> before, std::span<const uint64_t> after,
                     uint64_t compared) {
  uint64_t different = 0;
  if (std::memcmp(before.data(), after.data(), before.size_bytes()) == 0) return different;
  for (size_t i = 0; i < before.size(); ++i) different |= uint64_t{before[i] != after[i]} << i;
  return different & compared;
}

std::optional<ValueOrigin> OriginOf(uint64_t value, int tasks, uint64_t registers,
                                    uint32_t last_step) {
  const ValueOrigin origin = {static_cast<int>(value >> 24 & 0xff),
                              static_cast<int>(value >> 16 & 0xff),
                              static_cast<uint32_t>(value & 0xffff)};
  const bool plausible = origin.task < tasks && origin.index < 64 &&
                         (registers >> origin.index & 1) != 0 && origin.step >= 1 &&
                         origin.step <= last_step;
  const bool whole = value == TaggedValue(origin) || value == TaggedWideValue(origin);
  return plausible && whole ? std::optional(origin) : std::nullopt;
}

}  // namespace ctxfuzz
