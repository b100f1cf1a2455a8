// Estimates of cycles, from the tables in Arm's technical reference manuals for the Cortex-M0, M3
// and M4. Memory has no wait states, and no two instructions overlap. docs/reference/bench.md has
// the method.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "arch/target.h"

namespace ctxfuzz::bench {

struct Timing {
  // An instruction that takes more than one cycle before it touches memory or jumps.
  struct Slow {
    std::string_view mnemonic;
    uint32_t cycles;
  };

  uint32_t refill;  // Of the pipeline, after a jump.
  uint32_t entry;   // To an exception handler.
  uint32_t tail_chain;
  uint32_t exit;  // From a handler, on top of the instruction that asks for it.
  std::span<const Slow> slow;

  // For an instruction as the disassembler writes it. Each word that it moves adds one cycle.
  uint32_t CyclesOf(std::string_view instruction) const;
};

// Null for a core whose timings are not published as a table.
const Timing* TimingOf(const Target& target);

enum class Jumps : uint8_t { kNever, kMaybe, kAlways };

// Whether a Thumb instruction jumps when it runs.
Jumps JumpsOf(std::string_view instruction);

}  // namespace ctxfuzz::bench
