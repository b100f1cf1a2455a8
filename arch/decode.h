// Picks out the few instructions that the machine must know about, because Unicorn leaves their
// effect to the host or gets it wrong.
#pragma once

#include <cstdint>

#include "arch/target.h"

namespace ctxfuzz {

enum class InstructionClass : uint8_t {
  kUndecoded,
  kPlain,
  kIfThen,
  kFloat,     // On a Cortex-M, where it may set off lazy stacking.
  kSetsMask,  // MSR or CPS: may let a pending interrupt in.
  kLoadExclusive,
  kStoreExclusive,
  kClearExclusive,
  kSystemControl,    // With banked modes: MCR or MRC of coprocessor 15.
  kExceptionReturn,  // With banked modes: SUBS pc, LDM with pc and ^, RFE.
  kWait,             // WFI on a Cortex-M.
  kMissing,          // The core lacks it, though Unicorn's model would run it.
  kHint,             // Only with several cores: WFI, WFE or SEV.
  kLoop,             // Likewise: a branch backwards that is no call.
  kRedirected,       // No instruction's own class: the machine goes elsewhere in its place.
};

struct Instruction {
  // A 32-bit Thumb instruction has its first halfword on top, as in Arm's manuals.
  uint32_t bits;
  uint8_t size;
  bool thumb;
};

// `code` must have four readable bytes.
Instruction Fetch(const uint8_t* code, bool thumb);

InstructionClass Classify(const Instruction& instruction, const Target& target);

// By the numbers in their encodings.
enum class Hint : uint8_t { kNone, kWaitForEvent = 2, kWaitForInterrupt = 3, kSendEvent = 4 };
Hint HintOf(const Instruction& instruction);

// Whether it is a direct branch to itself or to a lower address, and sets no link.
bool BranchesBack(const Instruction& instruction);

// Whether it is one of VFP or Advanced SIMD, on a core with banked modes.
bool NeedsFpu(const Instruction& instruction);

// Whether an instruction with this 4-bit condition executes under the flags of `psr`.
bool ConditionHolds(uint32_t condition, uint32_t psr);

}  // namespace ctxfuzz
