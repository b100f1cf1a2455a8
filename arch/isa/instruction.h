// The instructions that a proof can run, decoded from A32 and T32. They are those that move data,
// compute addresses and change modes. An encoding that the target lacks, or whose effect is
// UNPREDICTABLE, does not decode.
#pragma once

#include <cstdint>
#include <optional>

#include "arch/target.h"

namespace ctxfuzz::isa {

inline constexpr uint32_t kNoRegister = 16;  // It reads as 0.
inline constexpr uint32_t kAlways = 14;      // A condition.

// The first 16 are in the order of A32's opcodes.
enum class Op : uint8_t {
  kAnd,
  kEor,
  kSub,
  kRsb,
  kAdd,
  kAdc,
  kSbc,
  kRsc,
  kTst,
  kTeq,
  kCmp,
  kCmn,
  kOrr,
  kMov,
  kBic,
  kMvn,
  kOrn,
  kMultiply,        // d = `second` plus or minus n times the operand.
  kMultiplyLong,    // `second` and d = n times the operand, with `add` plus themselves.
  kMultiplyHigh,    // d = `second` plus the upper word of that product.
  kMultiplyHalves,  // d = `second` plus the product of their halves at the bits `first` and
                    // `count`.
  kDivide,
  kExtract,  // d = n plus the `count` bits of the operand from bit `first` on.
  kInsert,   // Those bits of d = the operand.
  kReverse,  // Bit i of d = the operand's bit i XOR `mask`.
  kClz,
  kLoad,
  kStore,
  kLoadMultiple,
  kStoreMultiple,
  kLoadExclusive,
  kStoreExclusive,  // Its status goes to `second`.
  kClrex,
  kBranch,
  kBranchExchange,
  kCompareBranch,  // On whether n is zero, or with `add` on whether it is not.
  kIt,
  kNop,  // Also hints and barriers.
  kSvc,
  kMrs,
  kMsr,
  kCps,
  kSrs,
  kRfe,
  kFloatLoad,
  kFloatStore,
  kFloatCopy,  // From the FP word that the operand's immediate numbers.
  kFloatFill,  // With copies of the operand's low `bytes`.
  kToFloat,
  kFromFloat,
  kVmrs,
  kVmsr,
};
inline constexpr int kOpCount = static_cast<int>(Op::kVmsr) + 1;

enum class Shift : uint8_t { kLsl, kLsr, kAsr, kRor, kRrx };

// A register that is shifted, or else an immediate.
struct Operand {
  uint32_t m = kNoRegister;
  uint32_t immediate = 0;
  Shift shift = Shift::kLsl;
  uint32_t amount = 0;
  uint32_t by = kNoRegister;  // Holds the amount.
  bool rotated = false;       // The immediate's top bit is the carry.
};

struct Instruction {
  Op op = Op::kNop;
  uint32_t d = kNoRegister;  // The result, or what is loaded or stored.
  uint32_t n = kNoRegister;  // The first operand, or the base.
  Operand operand{};         // The second, the offset, or where a branch goes.
  uint32_t second = kNoRegister;
  bool sets_flags = false;
  bool links = false;

  uint32_t bytes = 4;  // Of each register that is loaded or stored.
  bool is_signed = false;
  bool add = true;
  bool before = true;  // The offset is applied before the access.
  bool writeback = false;
  uint32_t list = 0;
  bool caret = false;      // The ^ of LDM and STM.
  uint32_t alignment = 1;  // What VLD1 or VST1 is told that its address has.

  // Bits, or FP registers as words: d1 is 2 and 3.
  uint32_t first = 0;
  uint32_t count = 0;

  // For MRS and MSR: a Cortex-M's SYSm, else 1 for SPSR. For VMRS and VMSR: 1 for FPSCR and 8 for
  // FPEXC. For CPS and SRS: the mode, or 0.
  uint32_t special = 0;
  uint32_t mask = 0;  // MSR's fields. The A, I and F of CPS as CPSR has them; `add` sets them.

  uint32_t condition = kAlways;
  uint32_t size = 4;
};

// `code` is the four bytes at `address`, and `it_state` the ITSTATE that they run under.
std::optional<Instruction> Decode(const Target& target, uint32_t address, uint32_t code, bool thumb,
                                  uint8_t it_state);

}  // namespace ctxfuzz::isa
