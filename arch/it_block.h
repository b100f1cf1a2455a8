// Arithmetic on Thumb-2's ITSTATE byte. Its top four bits are the next instruction's condition.
// Below them is one bit for each later instruction (the low bit of its condition), then a 1.
#pragma once

#include <bit>
#include <cstdint>

namespace ctxfuzz {

// How many instructions are left in the block.
constexpr int ItLength(uint8_t state) {
  return (state & 0xf) == 0 ? 0 : 4 - std::countr_zero(state);
}

// The state after `count` more instructions.
constexpr uint8_t ItAdvance(uint8_t state, int count) {
  if (count >= ItLength(state)) return 0;
  return (state & 0xe0) | ((state << count) & 0x1f);
}

// A block of only the first `count` instructions, each under its own condition still.
constexpr uint8_t ItShorten(uint8_t state, int count) {
  if (count == 0) return 0;
  const int end_marker = 0x10 >> count;
  return (state & ~(2 * end_marker - 1)) | end_marker;
}

// Undoes a cut: the instructions of `first`, then those of `rest`.
constexpr uint8_t ItJoin(uint8_t first, uint8_t rest) {
  const int count = ItLength(first);
  return (rest & 0xe0) | (first & 0x1f & ~(0x1f >> count)) | ((rest & 0x1f) >> count);
}

// xPSR and CPSR both keep the byte in bits 15-10 and 26-25.
inline constexpr uint32_t kPsrItBits = 0x0600fc00;

constexpr uint8_t ItFromPsr(uint32_t psr) { return ((psr >> 8) & 0xfc) | ((psr >> 25) & 3); }
constexpr uint32_t ItToPsr(uint8_t state) { return ((state & 0xfcU) << 8) | ((state & 3U) << 25); }

}  // namespace ctxfuzz
