// The register rules. Which registers there are, and which a call preserves, is the target's
// affair: here they are only indices and masks.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace ctxfuzz {

// The registers of `compared`, a bit for each index, whose values differ.
uint64_t Differences(std::span<const uint64_t> before, std::span<const uint64_t> after,
                     uint64_t compared);

// A value that tells where it came from: 0xTTRRSSSS is task TT's register RR at step SSSS.
struct ValueOrigin {
  int task;
  int index;
  uint32_t step;
};

constexpr uint32_t TaggedValue(const ValueOrigin& origin) {
  return static_cast<uint32_t>(origin.task << 24 | origin.index << 16) | (origin.step & 0xffff);
}

// The same for a 64-bit register. The halves differ, so that a swap of them shows.
constexpr uint64_t TaggedWideValue(const ValueOrigin& origin) {
  return uint64_t{TaggedValue(origin) | 0x40000000} << 32 | TaggedValue(origin);
}

// Empty unless `value` is the tag of one of `tasks` tasks and `registers` registers, at a step
// from 1 to `last_step`.
std::optional<ValueOrigin> OriginOf(uint64_t value, int tasks, uint64_t registers,
                                    uint32_t last_step);

}  // namespace ctxfuzz
