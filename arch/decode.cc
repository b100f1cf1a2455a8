#include "arch/decode.h"

#include <cstring>
#include <span>

namespace ctxfuzz {
namespace {

using enum InstructionClass;

struct Pattern {
  uint32_t mask;
  uint32_t bits;
  InstructionClass kind;
};

// Encodings are from the ARMv7-M and ARMv7-A/R Architecture Reference Manuals. The first match
// wins.
constexpr Pattern kThumb16[] = {
    {0xff0f, 0xbf00, kPlain},  // Hints share IT's encoding.
    {0xff00, 0xbf00, kIfThen},
    {0xffe0, 0xb660, kSetsMask},
};
constexpr Pattern kThumb32Microcontroller[] = {
    {0xffe0d000, 0xf3808000, kSetsMask},
    {0xec000e00, 0xec000a00, kFloat},
};
constexpr Pattern kThumb32Exclusive[] = {
    {0xfff00f00, 0xe8500f00, kLoadExclusive},   // LDREX
    {0xfff00040, 0xe8d00040, kLoadExclusive},   // The other sizes, and LDAEX
    {0xfff0f000, 0xe840f000, kPlain},           // TT
    {0xfff00000, 0xe8400000, kStoreExclusive},  // STREX
    {0xfff00040, 0xe8c00040, kStoreExclusive},  // The other sizes, and STLEX
    {0xffffffff, 0xf3bf8f2f, kClearExclusive},
};
constexpr Pattern kThumb32Banked[] = {
    {0xffe0d000, 0xf3808000, kSetsMask},         // MSR
    {0xfffff800, 0xf3af8000, kSetsMask},         // CPS, and hints
    {0xffffff00, 0xf3de8f00, kExceptionReturn},  // SUBS pc, lr
    {0xffd0ffff, 0xe810c000, kExceptionReturn},  // RFEDB
    {0xffd0ffff, 0xe990c000, kExceptionReturn},  // RFEIA
    {0xff000f10, 0xee000f10, kSystemControl},
};
constexpr Pattern kArm[] = {
    {0xfe50ffff, 0xf8100a00, kExceptionReturn},  // RFE
    {0xfff10020, 0xf1000000, kSetsMask},         // CPS
    {0xffffffff, 0xf57ff01f, kClearExclusive},
    {0xf0000000, 0xf0000000, kPlain},            // The rest of the unconditional space.
    {0x0ff0fff0, 0x0120f000, kSetsMask},         // MSR, register
    {0x0ff0f000, 0x0320f000, kSetsMask},         // MSR, immediate
    {0x0e508000, 0x08508000, kExceptionReturn},  // LDM {..., pc}^
    {0x0f900ff0, 0x01900f90, kLoadExclusive},
    {0x0f900ff0, 0x01800f90, kStoreExclusive},
    {0x0f000f10, 0x0e000f10, kSystemControl},
    {0x0d900000, 0x01100000, kPlain},            // Compares, which have no destination.
    {0x0e000090, 0x00000090, kPlain},            // Multiplies, halfword loads.
    {0x0c10f000, 0x0010f000, kExceptionReturn},  // SUBS pc, MOVS pc and their kin
};

std::span<const Pattern> PatternsFor(const Instruction& instruction, const Target& target) {
  if (!instruction.thumb) return kArm;
  if (instruction.size == 2) return kThumb16;
  if (instruction.bits >> 24 == 0xe8 && (instruction.bits & 0x00600000) == 0x00400000)
    return kThumb32Exclusive;
  if (instruction.bits >> 16 == 0xf3bf) return kThumb32Exclusive;
  if (target.thumb_only()) return kThumb32Microcontroller;
  return kThumb32Banked;
}

}  // namespace

Instruction Fetch(const uint8_t* code, bool thumb) {
  uint32_t word = 0;
  std::memcpy(&word, code, sizeof word);
  if (!thumb) return {word, 4, false};
  const uint32_t first = word & 0xffff;
  if (first < 0xe800) return {first, 2, true};
  return {first << 16 | word >> 16, 4, true};
}

InstructionClass Classify(const Instruction& instruction, const Target& target) {
  InstructionClass kind = kPlain;
  for (const Pattern& pattern : PatternsFor(instruction, target)) {
    if ((instruction.bits & pattern.mask) == pattern.bits) {
      kind = pattern.kind;
      break;
    }
  }
  // Unicorn's Thumb-1 cores accept IT, CBZ and CBNZ.
  const bool thumb1 =
      target.architecture == Architecture::kV6M || target.architecture == Architecture::kV5;
  const bool compare_and_branch = instruction.size == 2 && (instruction.bits & 0xf500) == 0xb100;
  if (thumb1 && (kind == kIfThen || compare_and_branch)) return kMissing;
  if (kind == kFloat && !target.has_fpu()) return kMissing;
  if (target.thumb_only() && instruction.bits == 0xbf30) return kWait;
  return kind;
}

Hint HintOf(const Instruction& instruction) {
  const uint32_t bits = instruction.bits;
  uint32_t number = 0;
  if (instruction.size == 2) {
    if ((bits & 0xff0f) == 0xbf00) number = bits >> 4 & 0xf;
  } else if (instruction.thumb ? bits >> 8 == 0xf3af80 : (bits >> 8 & 0xfffff) == 0x320f0) {
    number = bits & 0xff;
  }
  return number >= 2 && number <= 4 ? static_cast<Hint>(number) : Hint::kNone;
}

bool BranchesBack(const Instruction& instruction) {
  const uint32_t bits = instruction.bits;
  if (!instruction.thumb) return bits >> 28 != 0xf && (bits & 0x0f800000) == 0x0a800000;
  if (instruction.size == 4) return (bits & 0xfc00c000) == 0xf4008000;
  return (bits & 0xfc00) == 0xe400 || ((bits & 0xf080) == 0xd080 && (bits >> 9 & 7) != 7);
}

bool NeedsFpu(const Instruction& instruction) {
  const uint32_t bits = instruction.bits;
  if (instruction.thumb) {
    return (bits & 0xec000e00) == 0xec000a00 || (bits & 0xef000000) == 0xef000000 ||
           (bits & 0xff100000) == 0xf9000000;
  }
  return (bits & 0x0c000e00) == 0x0c000a00 || (bits & 0xfe000000) == 0xf2000000 ||
         (bits & 0xff100000) == 0xf4000000;
}

bool ConditionHolds(uint32_t condition, uint32_t psr) {
  const bool n = (psr >> 31) & 1;
  const bool z = (psr >> 30) & 1;
  const bool c = (psr >> 29) & 1;
  const bool v = (psr >> 28) & 1;
  if (condition >= 14) return true;
  const bool even[] = {z, c, n, v, c && !z, n == v, !z && n == v};
  return even[condition >> 1] != ((condition & 1) != 0);
}

}  // namespace ctxfuzz
