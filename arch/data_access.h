// The memory that an instruction loads or stores.
#pragma once

#include <cstdint>

#include "arch/decode.h"

namespace ctxfuzz {

// `size` bytes from r[base] + offset + (r[index] << shift). A base of pc is the instruction's own
// address.
struct DataAccess {
  static constexpr uint8_t kNoIndex = 0xff;

  uint16_t size = 0;  // 0 for an instruction that accesses none.
  bool store = false;
  uint8_t base = 0;
  int32_t offset = 0;
  uint8_t index = kNoIndex;
  uint8_t shift = 0;
  bool unprivileged = false;  // LDRT, STRT and their kin.
};

// For the instruction set of a Cortex-M, at address `pc`.
DataAccess DataAccessOf(const Instruction& instruction, uint32_t pc);

// For ARM state: a store of one or two registers at a constant offset. Of any other store only
// `store` is set, and `size` is 0.
DataAccess ArmStoreOf(const Instruction& instruction);

// The operands of STREX, of any size and in either instruction set.
struct ExclusiveStore {
  int status;
  int value;
  int high_value;  // Of STREXD.
  int base;
  uint32_t offset;
  uint8_t size;
};

ExclusiveStore ExclusiveStoreOf(const Instruction& instruction);

}  // namespace ctxfuzz
