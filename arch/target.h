// The cores that ctxfuzz knows. A new one is a row in target.cc.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "base/result.h"

namespace ctxfuzz {

// The exception model: Cortex-M's NVIC, or the banked modes of the A, R and classic cores.
enum class Profile : uint8_t { kMicrocontroller, kBanked };

enum class Architecture : uint8_t { kV5, kV6M, kV7M, kV7EM, kV8M, kV81M, kV7R, kV7A };

struct Target {
  std::string_view name;
  Architecture architecture;
  std::string_view cpu;  // As -mcpu takes it.
  std::string_view fpu;  // As -mfpu takes it. Empty when -mcpu implies it or there is none.
  int double_registers;  // 0 for soft float, 16 or 32.
  std::string_view unicorn_model;  // Empty if Unicorn has none.
  uint32_t cpuid;                  // What a Cortex-M's CPUID register reads as.

  Profile profile() const;
  bool thumb_only() const { return profile() == Profile::kMicrocontroller; }
  bool has_fpu() const { return double_registers != 0; }
  bool runs_on_unicorn() const { return !unicorn_model.empty(); }
};

std::span<const Target> AllTargets();

// Letter case is ignored. The error lists the names that exist.
Result<const Target*> FindTarget(std::string_view name);

}  // namespace ctxfuzz
