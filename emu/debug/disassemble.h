// Instructions as text, through Capstone.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "arch/target.h"
#include "emu/debug/image.h"

namespace ctxfuzz {

struct Disassembly {
  std::string text;  // "pop {r4, pc}", or ".inst 0x..." if it is no instruction.
  uint32_t size;
};

// `it_state` is the ITSTATE that it runs under, which gives it its condition.
Disassembly Disassemble(const Target& target, const Image& image, uint32_t address,
                        uint8_t it_state = 0);

// The address of a load or a store of one register or two: base + offset + (index << shift).
struct MemoryOperand {
  int base;
  int32_t offset;
  std::optional<int> index;
  int shift;
  bool store;
};

// Empty for other instructions, and for a load of a literal.
std::optional<MemoryOperand> DecodeMemoryOperand(const Target& target, const Image& image,
                                                 uint32_t address);

// "port.S:14  pop {r4, pc}".
std::string DescribeInstruction(const Target& target, const Image& image, uint32_t address);

}  // namespace ctxfuzz
