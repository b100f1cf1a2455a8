#include "arch/isa/instruction.h"

#include <bit>

#include "arch/isa/encodings.h"
#include "arch/it_block.h"

namespace ctxfuzz::isa {
namespace {

using enum Op;

bool IsArithmetic(const Instruction& i) { return i.op <= kOrn; }
bool Lists(const Instruction& i, uint32_t number) { return (i.list >> number & 1) != 0; }

bool WritesPc(const Instruction& i) {
  return i.op == kBranch || i.op == kBranchExchange || i.op == kCompareBranch ||
         (i.op == kLoadMultiple && Lists(i, kPc)) || (i.d == kPc && i.op != kVmrs);
}

bool MisusesPc(const Instruction& i, bool thumb) {
  const bool reads = i.n == kPc || i.operand.m == kPc;
  if (i.second == kPc || i.operand.by == kPc) return true;
  if (IsArithmetic(i)) {
    if (thumb && i.size == 4) return reads || (i.d == kPc && i.n != kLr);
    return i.operand.by != kNoRegister && (reads || i.d == kPc);
  }
  if (i.op == kLoad || i.op == kFloatLoad) {
    return i.operand.m == kPc || (i.n == kPc && i.writeback) ||
           (i.d == kPc && (i.bytes != 4 || i.second != kNoRegister));
  }
  if (i.op == kBranchExchange) return reads && i.links;
  return reads || (i.d == kPc && i.op != kVmrs);
}

bool IsUnpredictable(const Instruction& i, const Target& target, bool thumb) {
  if (MisusesPc(i, thumb)) return true;
  const bool moves_word = (i.op == kLoad && i.bytes == 4) || i.op == kStore;
  const bool adjusts = ((i.op == kAdd || i.op == kSub) && i.n == kSp) ||
                       (i.op == kMov && i.operand.by == kNoRegister && i.operand.amount == 0);
  if (thumb && !moves_word && !adjusts && (i.d == kSp || i.second == kSp)) return true;
  switch (i.op) {
    case kLoad:
    case kStore:
      return (i.writeback && (i.n == i.d || i.n == i.second || i.n == i.operand.m)) ||
             (i.op == kLoad && i.second != kNoRegister &&
              (i.d == i.second || i.operand.m == i.d || i.operand.m == i.second));
    case kLoadMultiple:
      return i.list == 0 || (i.writeback && (Lists(i, i.n) || (i.caret && !Lists(i, kPc))));
    case kStoreMultiple:
      // What an ARMv5 core stores for pc is its own choice.
      return i.list == 0 || (Lists(i, kPc) && target.architecture == Architecture::kV5) ||
             (i.writeback && (i.caret || (Lists(i, i.n) && (i.list & ((1U << i.n) - 1)) != 0)));
    case kStoreExclusive:
      return i.second == i.d || i.second == i.n;
    case kMultiplyLong:
      return i.d == i.second ||
             (target.architecture == Architecture::kV5 && (i.n == i.d || i.n == i.second));
    case kExtract:
    case kInsert:
      return i.count == 0 || i.count > 32 || i.first + i.count > 32;
    case kFromFloat:
      return i.d == i.second;
    default:
      return false;
  }
}

}  // namespace

Instruction Transfer(const Encoding& e, bool load, Operand offset, bool writeback) {
  return {.op = load ? kLoad : kStore,
          .d = e.Bits(15, 12),
          .n = e.Bits(19, 16),
          .operand = offset,
          .add = e.Bit(23),
          .before = e.Bit(24),
          .writeback = writeback};
}

Instruction TransferOfList(const Encoding& e) {
  return {.op = e.Bit(20) ? kLoadMultiple : kStoreMultiple,
          .n = e.Bits(19, 16),
          .add = e.Bit(23),
          .before = e.Bit(24),
          .writeback = e.Bit(21),
          .list = e.Bits(15, 0),
          .caret = e.Bit(22)};
}

std::optional<Instruction> Decode(const Target& target, uint32_t address, uint32_t code, bool thumb,
                                  uint8_t it_state) {
  const bool in_it_block = ItLength(it_state) != 0;
  const bool narrow = thumb && (code & 0xffff) < 0xe800;
  const uint32_t word = narrow ? code & 0xffff : thumb ? std::rotl(code, 16) : code;
  const Encoding encoding = {target, address, word, in_it_block};
  Decoded decoded = narrow  ? DecodeThumb16(encoding)
                    : thumb ? DecodeThumb32(encoding)
                            : DecodeArm(encoding);
  if (!decoded) return std::nullopt;
  decoded->size = narrow ? 2 : 4;
  if (in_it_block) {
    if (!thumb || decoded->condition != kAlways || decoded->op == kIt || decoded->op == kCps ||
        decoded->op == kCompareBranch || (WritesPc(*decoded) && ItLength(it_state) > 1))
      return std::nullopt;
    decoded->condition = it_state >> 4;
  }
  if (decoded->condition > kAlways || IsUnpredictable(*decoded, target, thumb)) return std::nullopt;
  return decoded;
}

}  // namespace ctxfuzz::isa
