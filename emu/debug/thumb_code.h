// Thumb code as a static analysis needs it: where control goes, and which registers are used.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "arch/target.h"
#include "emu/debug/image.h"

namespace ctxfuzz {

struct ThumbInstruction {
  enum class Kind : uint8_t {
    kOther,
    kPlain,   // PUSH, POP, NOP, or the extension of a value.
    kBranch,  // Without a `target`, through a table or a register.
    kCall,    // Without a `target`, through a register.
    kReturn,
    kTrap,  // BKPT or UDF.
    kIfThen,
    kLoad,   // Of one register or two, with no write-back, and not exclusive.
    kStore,  // Likewise.
    kMove,
    kMoveTop,
    kAdd,  // Or a subtraction.
  };

  uint32_t address = 0;
  uint32_t bits = 0;  // A wide instruction has its first halfword on top.
  uint8_t size = 0;
  Kind kind = Kind::kOther;
  bool conditional = false;
  std::optional<uint32_t> target;
  // A bit for each core register that it names.
  uint16_t reads = 0;
  uint16_t writes = 0;
  int first = -1;  // The register that is its first operand.
  int base = -1;   // Of a load or a store.
  // An operand, or the offset of a load or a store that has no index register.
  std::optional<uint32_t> immediate;

  uint32_t end() const { return address + size; }
};

struct ThumbFunction {
  std::string name;
  uint32_t begin = 0;
  uint32_t end = 0;
  std::vector<ThumbInstruction> code;  // Without literal pools and tables.
};

std::vector<ThumbInstruction> DecodeThumb(const Target& target, const Image& image, uint32_t begin,
                                          uint32_t end);

// By address. One whose symbol has no size ends where the next begins.
std::vector<ThumbFunction> DecodeFunctions(const Target& target, const Image& image);

// The place in `functions` of the one that holds `address`.
std::optional<size_t> FunctionHolding(const std::vector<ThumbFunction>& functions,
                                      uint32_t address);

}  // namespace ctxfuzz
