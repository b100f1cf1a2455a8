// The edits of one instruction that mutants are made of. Each keeps the instruction's size.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "emu/debug/thumb_code.h"

namespace ctxfuzz {

struct CodePatch {
  uint32_t address;
  std::vector<uint8_t> bytes;
};

// What does nothing in place of an instruction of `size` bytes.
std::vector<uint8_t> Nop(const Target& target, bool thumb, uint32_t size);

// For a conditional branch, CBZ, CBNZ or IT: the same with the opposite condition.
std::optional<CodePatch> InvertCondition(const ThumbInstruction& instruction);

// For a branch or an IT that tests an order: the same with < and <= swapped, or > and >=.
std::optional<CodePatch> MoveBound(const ThumbInstruction& instruction);

}  // namespace ctxfuzz
