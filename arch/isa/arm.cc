// A32.
#include <bit>

#include "arch/isa/encodings.h"

namespace ctxfuzz::isa {
namespace {

using enum Op;

Operand RotatedImmediate(const Encoding& e) {
  return {.immediate = std::rotr(e.Bits(7, 0), static_cast<int>(2 * e.Bits(11, 8))),
          .rotated = e.Bits(11, 8) != 0};
}

uint32_t ArmBranchTarget(const Encoding& e) {
  return e.address + 8 + SignExtend(e.Bits(23, 0) << 2, 26);
}

Decoded Unconditional(const Encoding& e) {
  if (e.Is(0xfe000000, 0xfa000000)) {
    return {{.op = kBranchExchange,
             .operand = Immediate(ArmBranchTarget(e) + 2 * e.Bits(24, 24) + 1),
             .links = true}};
  }
  if (e.Is(0xff70f000, 0xf550f000) || (e.Is(0xff70f010, 0xf750f000) && e.Bits(3, 0) != kPc))
    return {{kNop}};  // PLD.
  if (e.v5()) return std::nullopt;
  if (const Decoded neon = DecodeNeon(e)) return neon;
  if (e.word == 0xf57ff01f) return {{kClrex}};
  if (e.Is(0xffffffc0, 0xf57ff040) && e.Bits(5, 4) != 3) return {{kNop}};
  if (e.Is(0xfff1fe20, 0xf1000000)) {
    if (e.Bit(19) != (e.Bits(8, 6) != 0) || e.Bit(17) != (e.Bits(4, 0) != 0)) return std::nullopt;
    return {{.op = kCps, .add = e.Bit(18), .special = e.Bits(4, 0), .mask = e.word & 0x1c0}};
  }
  const bool stores = e.Is(0xfe5fffe0, 0xf84d0500);
  if (!stores && !e.Is(0xfe50ffff, 0xf8100a00)) return std::nullopt;
  return {{.op = stores ? kSrs : kRfe,
           .n = e.Bits(19, 16),
           .add = e.Bit(23),
           .before = e.Bit(24),
           .writeback = e.Bit(21),
           .special = e.Bits(4, 0)}};
}

// Those with bits 7 and 4 set: multiplies, exclusives, halfwords and doublewords.
Decoded MultiplyOrExtraTransfer(const Encoding& e) {
  const uint32_t high = e.Bits(19, 16), middle = e.Bits(15, 12), low = e.Bits(3, 0);
  if (e.Is(0x0ff0f0f0, 0x00000090) || e.Is(0x0ff000f0, 0x00200090) ||
      (!e.v5() && e.Is(0x0ff000f0, 0x00600090))) {
    return {{.op = kMultiply,
             .d = high,
             .n = low,
             .operand = {e.Bits(11, 8)},
             .second = e.Bit(21) ? middle : kNoRegister,
             .add = !e.Bit(22)}};
  }
  if (e.Is(0x0f9000f0, 0x00800090)) {
    return {{.op = kMultiplyLong,
             .d = middle,
             .n = low,
             .operand = {e.Bits(11, 8)},
             .second = high,
             .is_signed = e.Bit(22),
             .add = e.Bit(21)}};
  }
  if (!e.v5() && e.Is(0x0ff00fff, 0x01900f9f)) return {{kLoadExclusive, middle, high}};
  if (!e.v5() && e.Is(0x0ff00ff0, 0x01800f90)) return {{kStoreExclusive, low, high, {}, middle}};
  const uint32_t kind = e.Bits(6, 5);
  const bool pair = !e.Bit(20) && kind != 1;
  if (kind == 0 || (!e.Bit(24) && e.Bit(21)) || (!e.Bit(22) && e.Bits(11, 8) != 0) ||
      (pair && middle % 2 != 0))
    return std::nullopt;
  Instruction i = Transfer(e, pair ? kind == 2 : e.Bit(20),
                           e.Bit(22) ? Immediate(e.Bits(11, 8) << 4 | low) : Operand{low},
                           !e.Bit(24) || e.Bit(21));
  if (pair) i.second = middle + 1;
  i.bytes = pair ? 4 : kind == 2 ? 1 : 2;
  i.is_signed = !pair && kind != 1;
  return i;
}

// What takes the place of a comparison that sets no flags.
Decoded Miscellaneous(const Encoding& e) {
  const uint32_t d = e.Bits(15, 12);
  if (e.Is(0x0fffffd0, 0x012fff10))
    return {{.op = kBranchExchange, .operand = {e.Bits(3, 0)}, .links = e.Bit(5)}};
  if (e.Is(0x0fff0ff0, 0x016f0f10)) return {{.op = kClz, .d = d, .operand = {e.Bits(3, 0)}}};
  if (e.Is(0x0ff00090, 0x01000080) || e.Is(0x0ff0f090, 0x01600080)) {
    return {{.op = kMultiplyHalves,
             .d = e.Bits(19, 16),
             .n = e.Bits(3, 0),
             .operand = {e.Bits(11, 8)},
             .second = e.Bit(22) ? kNoRegister : d,
             .first = 16 * e.Bits(5, 5),
             .count = 16 * e.Bits(6, 6)}};
  }
  if (e.Is(0x0fbf0fff, 0x010f0000)) return {{.op = kMrs, .d = d, .special = e.Bits(22, 22)}};
  if ((e.Is(0x0fb0fff0, 0x0120f000) || e.Is(0x0fb0f000, 0x0320f000)) && e.Bits(19, 16) != 0) {
    return {{.op = kMsr,
             .operand = e.Bit(25) ? RotatedImmediate(e) : Operand{e.Bits(3, 0)},
             .special = e.Bits(22, 22),
             .mask = e.Bits(19, 16)}};
  }
  if (e.v5()) return std::nullopt;
  if (e.Is(0x0fffff00, 0x0320f000) && e.Bits(7, 0) <= 4) return {{kNop}};
  const Operand half = Immediate(e.Bits(19, 16) << 12 | e.Bits(11, 0));
  if (e.Is(0x0ff00000, 0x03000000) && d != kPc) return {{.op = kMov, .d = d, .operand = half}};
  if (e.Is(0x0ff00000, 0x03400000)) return BitField(kInsert, d, half, 16, 16);
  return std::nullopt;
}

Decoded ArmArithmetic(const Encoding& e) {
  const auto op = static_cast<Op>(e.Bits(24, 21));
  const bool compares = op >= kTst && op <= kCmn, moves = op == kMov || op == kMvn;
  if (compares && !e.Bit(20)) return Miscellaneous(e);
  if ((compares && e.Bits(15, 12) != 0) || (moves && e.Bits(19, 16) != 0)) return std::nullopt;
  const Operand by_register = {
      .m = e.Bits(3, 0), .shift = static_cast<Shift>(e.Bits(6, 5)), .by = e.Bits(11, 8)};
  return {{.op = op,
           .d = compares ? kNoRegister : e.Bits(15, 12),
           .n = moves ? kNoRegister : e.Bits(19, 16),
           .operand = e.Bit(25)  ? RotatedImmediate(e)
                      : e.Bit(4) ? by_register
                                 : Shifted(e.Bits(3, 0), e.Bits(6, 5), e.Bits(11, 7)),
           .sets_flags = e.Bit(20)}};
}

Decoded Media(const Encoding& e) {
  const uint32_t d = e.Bits(15, 12), m = e.Bits(3, 0), first = e.Bits(11, 7);
  if (e.v5()) return std::nullopt;
  if (e.Is(0x0fa00070, 0x07a00050))
    return BitField(kExtract, d, {m}, first, e.Bits(20, 16) + 1, !e.Bit(22));
  if (e.Is(0x0fe00070, 0x07c00010))
    return BitField(kInsert, d, {m == kPc ? kNoRegister : m}, first, e.Bits(20, 16) + 1 - first);
  if (e.Is(0x0fa003f0, 0x06a00070))
    return Extension(d, e.Bits(19, 16), m, 8 * e.Bits(11, 10), e.Bit(20) ? 16 : 8, !e.Bit(22));
  if (e.Is(0x0fff0f70, 0x06bf0f30)) return Reversal(d, m, e.Bit(7) ? kRev16 : kRev);
  if (e.Is(0x0fff0ff0, 0x06ff0f30)) return Reversal(d, m, kRbit);
  const bool divides = e.Is(0x0fd0f0f0, 0x0710f010) && e.has_divide();
  if (!divides && !e.Is(0x0ff000f0, 0x07500010)) return std::nullopt;
  return {{.op = divides ? kDivide : kMultiplyHigh,
           .d = e.Bits(19, 16),
           .n = m,
           .operand = {e.Bits(11, 8)},
           .second = d == kPc ? kNoRegister : d,
           .is_signed = !e.Bit(21)}};
}

Decoded WordOrByteTransfer(const Encoding& e) {
  if (!e.Bit(24) && e.Bit(21)) return std::nullopt;
  Instruction i = Transfer(
      e, e.Bit(20),
      e.Bit(25) ? Shifted(e.Bits(3, 0), e.Bits(6, 5), e.Bits(11, 7)) : Immediate(e.Bits(11, 0)),
      !e.Bit(24) || e.Bit(21));
  i.bytes = e.Bit(22) ? 1 : 4;
  return i;
}

Decoded Conditional(const Encoding& e) {
  switch (e.Bits(27, 25)) {
    case 0:
      return e.Is(0x90, 0x90) ? MultiplyOrExtraTransfer(e) : ArmArithmetic(e);
    case 1:
      return ArmArithmetic(e);
    case 2:
      return WordOrByteTransfer(e);
    case 3:
      return e.Bit(4) ? Media(e) : WordOrByteTransfer(e);
    case 4:
      return TransferOfList(e);
    case 5:
      return {{.op = kBranch, .operand = Immediate(ArmBranchTarget(e)), .links = e.Bit(24)}};
    default:
      return e.Bits(27, 24) == 15 ? Decoded(Instruction{kSvc}) : DecodeVfp(e);
  }
}

}  // namespace

Decoded DecodeArm(const Encoding& e) {
  if (e.Bits(31, 28) == 15) return Unconditional(e);
  Decoded decoded = Conditional(e);
  if (decoded) decoded->condition = e.Bits(31, 28);
  return decoded;
}

}  // namespace ctxfuzz::isa
