// What the decoders of this folder share. The layouts are those of the Arm Architecture Reference
// Manuals for ARMv7-A and R (A5 to A7) and for ARMv7-M (A5 and A6).
#pragma once

#include "arch/isa/instruction.h"
#include "arch/registers.h"

namespace ctxfuzz::isa {

using Decoded = std::optional<Instruction>;

struct Encoding {
  const Target& target;
  uint32_t address;
  uint32_t word;  // Of a 32-bit Thumb instruction, the first halfword is the upper.
  bool in_it_block;

  uint32_t Bits(int high, int low) const { return word >> low & ((2U << (high - low)) - 1); }
  bool Bit(int number) const { return (word >> number & 1) != 0; }
  bool Is(uint32_t mask, uint32_t value) const { return (word & mask) == value; }
  bool v5() const { return target.architecture == Architecture::kV5; }
  bool has_thumb2() const { return !v5() && target.architecture != Architecture::kV6M; }
  bool has_dsp() const { return target.architecture != Architecture::kV7M; }
  bool has_divide() const { return has_thumb2() && target.cpu != "cortex-a9"; }
};

constexpr uint32_t SignExtend(uint32_t value, int bits) {
  return static_cast<uint32_t>(static_cast<int32_t>(value << (32 - bits)) >> (32 - bits));
}

constexpr Operand Immediate(uint32_t value) { return {.immediate = value}; }

// An amount of 0 stands for 32, or for RRX.
constexpr Operand Shifted(uint32_t m, uint32_t type, uint32_t amount) {
  const auto shift = static_cast<Shift>(type);
  if (amount != 0 || shift == Shift::kLsl) return {.m = m, .shift = shift, .amount = amount};
  return {.m = m, .shift = shift == Shift::kRor ? Shift::kRrx : shift, .amount = 32};
}

constexpr Instruction BitField(Op op, uint32_t d, Operand from, uint32_t first, uint32_t count,
                               bool is_signed = false) {
  return {
      .op = op, .d = d, .operand = from, .is_signed = is_signed, .first = first, .count = count};
}

// UXTB and its kin add nothing if `n` is pc.
constexpr Instruction Extension(uint32_t d, uint32_t n, uint32_t m, uint32_t first, uint32_t count,
                                bool is_signed) {
  Instruction i = BitField(Op::kExtract, d, {m}, first, count, is_signed);
  if (n != kPc) i.n = n;
  return i;
}

// What a reversal does to the number of a bit.
inline constexpr uint32_t kRev = 24, kRev16 = 8, kRbit = 31;

constexpr Instruction Reversal(uint32_t d, uint32_t m, uint32_t mask) {
  return {.op = Op::kReverse, .d = d, .operand = {m}, .mask = mask};
}

// With the offset, the base and the flags for addressing where A32's LDR has them.
Instruction Transfer(const Encoding& e, bool load, Operand offset, bool writeback);
// The same for LDM and STM.
Instruction TransferOfList(const Encoding& e);

Decoded DecodeArm(const Encoding& e);
Decoded DecodeThumb16(const Encoding& e);
Decoded DecodeThumb32(const Encoding& e);
// Both instruction sets have these in the same low 28 bits.
Decoded DecodeVfp(const Encoding& e);
// As A32 has them. T32's differ only in their top byte.
Decoded DecodeNeon(const Encoding& e);

}  // namespace ctxfuzz::isa
