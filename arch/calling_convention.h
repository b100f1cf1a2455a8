// What the AAPCS has a callee preserve.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>

#include "arch/registers.h"

namespace ctxfuzz {

inline constexpr uint32_t kStackAlignment = 8;

// How much of the FPU a task holds across its calls.
enum class FloatUse : uint8_t { kNone, kRegisters, kRegistersAndFpscr };

constexpr RegisterMask PreservedByCalls(FloatUse use) {
  return kCalleeSavedCore | RegisterRange(kSp, 1) |
         (use != FloatUse::kNone ? kCalleeSavedFloat : 0) |
         (use == FloatUse::kRegistersAndFpscr ? RegisterRange(kFpscr, 1) : 0);
}

// Those registers where a task has stored them, which is quicker than asking the emulator.
struct CalleeSaved {
  std::span<const uint32_t, 8> core;
  std::span<const uint64_t, 8> floats;
  uint32_t sp;
  uint32_t fpscr;

  bool Equals(const CalleeSaved& other, FloatUse use) const {
    return std::memcmp(core.data(), other.core.data(), core.size_bytes()) == 0 && sp == other.sp &&
           (use == FloatUse::kNone ||
            std::memcmp(floats.data(), other.floats.data(), floats.size_bytes()) == 0) &&
           (use != FloatUse::kRegistersAndFpscr ||
            ((fpscr ^ other.fpscr) & kFpscrControlBits) == 0);
  }

  RegisterFile ToFile() const {
    RegisterFile file;
    for (int i = 0; i < 8; ++i) {
      file.values[kFirstCalleeSavedCore + i] = core[i];
      file.values[kFirstCalleeSavedFloat + i] = floats[i];
    }
    file.values[kSp] = sp;
    file.values[kFpscr] = fpscr & kFpscrControlBits;
    return file;
  }
};

}  // namespace ctxfuzz
