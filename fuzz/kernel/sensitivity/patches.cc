// The encodings are those of the ARMv7-M Architecture Reference Manual: B (T1 and T3), CBZ, IT.
#include "fuzz/kernel/sensitivity/patches.h"

#include <bit>

namespace ctxfuzz {
namespace {

constexpr uint32_t kAlways = 14;

// HS and HI, LO and LS, GE and GT, LT and LE. Each pair shares its lowest bit, so the rest of an IT
// block keeps its meaning.
constexpr std::pair<uint32_t, uint32_t> kNeighbouringBounds[] = {
    {2, 8}, {3, 9}, {10, 12}, {11, 13}};

bool IsIfThen(const ThumbInstruction& instruction) {
  return instruction.size == 2 && instruction.bits >> 8 == 0xbf && (instruction.bits & 0xf) != 0;
}

// The lowest of the four bits that hold its condition.
std::optional<int> ConditionField(const ThumbInstruction& instruction) {
  std::optional<int> field;
  if (IsIfThen(instruction)) field = 4;
  if (instruction.size == 2 && instruction.bits >> 12 == 0xd) field = 8;
  if (instruction.size == 4 && (instruction.bits & 0xf800d000) == 0xf0008000) field = 22;
  // With the last two conditions, these bits encode other instructions.
  return field && (instruction.bits >> *field & 0xf) < kAlways ? field : std::nullopt;
}

CodePatch Flip(const ThumbInstruction& instruction, uint32_t mask) {
  uint32_t bits = instruction.bits ^ mask;
  if (instruction.size == 4) bits = std::rotl(bits, 16);
  CodePatch patch = {instruction.address};
  for (int i = 0; i < instruction.size; ++i) patch.bytes.push_back(bits >> 8 * i & 0xff);
  return patch;
}

}  // namespace

// "mov r8, r8" and "mov r0, r0", which every core has. A wide Thumb NOP must be one instruction,
// in case it is in an IT block, and ARMv6-M has neither of those.
std::vector<uint8_t> Nop(const Target& target, bool thumb, uint32_t size) {
  const bool thumb1 =
      target.architecture == Architecture::kV6M || target.architecture == Architecture::kV5;
  if (!thumb) return {0x00, 0x00, 0xa0, 0xe1};
  if (size == 2) return {0xc0, 0x46};
  if (thumb1) return {0xc0, 0x46, 0xc0, 0x46};
  return {0xaf, 0xf3, 0x00, 0x80};
}

std::optional<CodePatch> InvertCondition(const ThumbInstruction& instruction) {
  const bool compares_with_zero = instruction.size == 2 && (instruction.bits & 0xf500) == 0xb100;
  if (compares_with_zero) return Flip(instruction, 0x0800);
  const std::optional<int> field = ConditionField(instruction);
  if (!field) return std::nullopt;
  // Above its lowest 1, an IT's mask has the low bit of each later instruction's condition.
  const uint32_t later =
      IsIfThen(instruction) ? 0xe << std::countr_zero(instruction.bits) & 0xf : 0;
  return Flip(instruction, 1U << *field | later);
}

std::optional<CodePatch> MoveBound(const ThumbInstruction& instruction) {
  const std::optional<int> field = ConditionField(instruction);
  if (!field) return std::nullopt;
  const uint32_t condition = instruction.bits >> *field & 0xf;
  for (const auto& [one, other] : kNeighbouringBounds) {
    if (condition == one || condition == other) return Flip(instruction, (one ^ other) << *field);
  }
  return std::nullopt;
}

}  // namespace ctxfuzz
