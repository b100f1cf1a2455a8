// The 32-bit instructions of T32.
#include <bit>
#include <utility>

#include "arch/isa/encodings.h"

namespace ctxfuzz::isa {
namespace {

using enum Op;

uint32_t TwelveBits(const Encoding& e) {
  return e.Bits(26, 26) << 11 | e.Bits(14, 12) << 8 | e.Bits(7, 0);
}
uint32_t FiveBits(const Encoding& e) { return e.Bits(14, 12) << 2 | e.Bits(7, 6); }

Operand ModifiedImmediate(uint32_t bits) {
  constexpr uint32_t kRepeats[] = {1, 0x00010001, 0x01000100, 0x01010101};
  if (bits < 0x400) return Immediate((bits & 0xff) * kRepeats[bits >> 8]);
  return {.immediate = std::rotr((bits & 0x7f) | 0x80, static_cast<int>(bits >> 7)),
          .rotated = true};
}

Decoded WideArithmetic(const Encoding& e, Operand operand) {
  struct Row {
    uint32_t code;
    Op op;
    Op with_pc;  // As the first operand of a move, or as the result of a comparison.
  };
  constexpr Row kRows[] = {{0, kAnd, kTst},  {1, kBic, kBic}, {2, kOrr, kMov},  {3, kOrn, kMvn},
                           {4, kEor, kTeq},  {8, kAdd, kCmn}, {10, kAdc, kAdc}, {11, kSbc, kSbc},
                           {13, kSub, kCmp}, {14, kRsb, kRsb}};
  for (const Row& row : kRows) {
    if (row.code != e.Bits(24, 21)) continue;
    Instruction i = {row.op, e.Bits(11, 8), e.Bits(19, 16), operand, kNoRegister, e.Bit(20)};
    const bool moves = row.with_pc == kMov || row.with_pc == kMvn;
    uint32_t& unused = moves ? i.n : i.d;
    if (unused == kPc && row.with_pc != row.op && (moves || i.sets_flags)) {
      unused = kNoRegister;
      i.op = row.with_pc;
    }
    return i.d == kPc ? std::nullopt : Decoded(i);
  }
  return std::nullopt;
}

Decoded PlainImmediate(const Encoding& e) {
  const uint32_t d = e.Bits(11, 8), n = e.Bits(19, 16), bits = TwelveBits(e);
  if (d == kPc) return std::nullopt;
  if (e.Is(0xfbf00000, 0xf2000000) || e.Is(0xfbf00000, 0xf2a00000)) {
    const uint32_t offset = e.Bit(23) ? -bits : bits;
    if (n == kPc) return {{kMov, d, kNoRegister, Immediate(((e.address + 4) & ~3U) + offset)}};
    return {{kAdd, d, n, Immediate(offset)}};
  }
  if (e.Is(0xfbf00000, 0xf2400000)) return {{kMov, d, kNoRegister, Immediate(n << 12 | bits)}};
  if (e.Is(0xfbf00000, 0xf2c00000)) return BitField(kInsert, d, Immediate(n << 12 | bits), 16, 16);
  if (e.Is(0xff700020, 0xf3400000))
    return BitField(kExtract, d, {n}, FiveBits(e), e.Bits(4, 0) + 1, !e.Bit(23));
  if (e.Is(0xfff00020, 0xf3600000)) {
    return BitField(kInsert, d, {n == kPc ? kNoRegister : n}, FiveBits(e),
                    e.Bits(4, 0) + 1 - FiveBits(e));
  }
  return std::nullopt;
}

Decoded LongBranch(const Encoding& e) {
  const uint32_t sign = e.Bits(26, 26), pc = e.address + 4;
  const uint32_t offset =
      SignExtend(sign << 24 | (e.Bits(13, 13) ^ sign ^ 1) << 23 |
                     (e.Bits(11, 11) ^ sign ^ 1) << 22 | e.Bits(25, 16) << 12 | e.Bits(10, 0) << 1,
                 25);
  if ((!e.Bit(14) && !e.has_thumb2()) || (e.v5() && !e.Is(0x2800, 0x2800))) return std::nullopt;
  if (e.Bit(12)) return {{.op = kBranch, .operand = Immediate(pc + offset), .links = e.Bit(14)}};
  if (e.target.thumb_only() || e.Bit(0)) return std::nullopt;
  return {{.op = kBranchExchange, .operand = Immediate((pc & ~3U) + offset), .links = true}};
}

Decoded StatusAccess(const Encoding& e) {
  const bool m = e.target.thumb_only();
  const uint32_t special = m ? e.Bits(7, 0) : e.Bits(20, 20);
  if (e.Is(m ? 0xfffff000 : 0xffeff0ff, 0xf3ef8000))
    return {{.op = kMrs, .d = e.Bits(11, 8), .special = special}};
  const uint32_t mask = m ? e.Bits(11, 10) : e.Bits(11, 8);
  if (!e.Is(m ? 0xfff0f300 : 0xffe0f0ff, 0xf3808000) || mask == 0 ||
      (m && special > 3 && mask != 2))
    return std::nullopt;
  return {{.op = kMsr, .operand = {e.Bits(19, 16)}, .special = special, .mask = mask}};
}

Decoded BranchOrControl(const Encoding& e) {
  if (e.Bit(14) || e.Bit(12)) return LongBranch(e);
  if (e.v5()) return std::nullopt;
  if (e.Is(0xffffffc0, 0xf3bf8f40) && e.Bits(5, 4) != 3) return {{kNop}};
  if (const Decoded access = StatusAccess(e); access || !e.has_thumb2()) return access;
  if (e.Bits(25, 22) < kAlways) {
    const uint32_t offset = e.Bits(26, 26) << 20 | e.Bits(11, 11) << 19 | e.Bits(13, 13) << 18 |
                            e.Bits(21, 16) << 12 | e.Bits(10, 0) << 1;
    return {{.op = kBranch,
             .operand = Immediate(e.address + 4 + SignExtend(offset, 21)),
             .condition = e.Bits(25, 22)}};
  }
  if (e.word == 0xf3bf8f2f) return {{kClrex}};
  if (e.Is(0xffffff00, 0xf3af8000) && e.Bits(7, 0) <= 4) return {{kNop}};
  if (e.target.thumb_only()) return std::nullopt;
  if (e.Is(0xffffffe0, 0xf3af8100) && e.Bit(4)) return {{.op = kCps, .special = e.Bits(4, 0)}};
  if (e.Is(0xffffff00, 0xf3de8f00))
    return {{kSub, kPc, kLr, Immediate(e.Bits(7, 0)), kNoRegister, true}};
  return std::nullopt;
}

Decoded SingleTransfer(const Encoding& e) {
  Instruction i = Transfer(e, e.Bit(20), Immediate(e.Bits(11, 0)), false);
  i.before = true;
  i.bytes = 1U << e.Bits(22, 21);
  i.is_signed = e.Bit(24);
  if (i.bytes == 8 || (i.is_signed && (i.op == kStore || i.bytes == 4))) return std::nullopt;
  if (e.Bit(23) || i.n == kPc) return i;
  if (e.Bits(11, 6) == 0) {
    i.operand = {.m = e.Bits(3, 0), .amount = e.Bits(5, 4)};
    i.add = true;
    return i;
  }
  if (!e.Bit(11) || (!e.Bit(8) && e.Bits(10, 9) != 2)) return std::nullopt;
  i.operand = Immediate(e.Bits(7, 0));
  i.before = e.Bit(10);
  i.add = e.Bit(9);
  i.writeback = e.Bit(8);
  return i;
}

Decoded PairOrExclusive(const Encoding& e) {
  Instruction i = Transfer(e, e.Bit(20), Immediate(4 * e.Bits(7, 0)), e.Bit(21));
  i.second = e.Bits(11, 8);
  if (i.d == kSp || i.second == kSp) return std::nullopt;
  if (i.before || i.writeback) return i;
  if (i.add || (i.op == kLoad && i.second != kPc)) return std::nullopt;
  if (i.op == kLoad) return {{kLoadExclusive, i.d, i.n, i.operand}};
  return {{kStoreExclusive, i.d, i.n, i.operand, i.second}};
}

Decoded WideList(const Encoding& e) {
  const Instruction i = TransferOfList(e);
  if (i.add == i.before || e.Bit(kSp) || (e.Bit(kPc) && (e.Bit(kLr) || !e.Bit(20))) ||
      std::popcount(i.list) < 2 || (i.writeback && e.Bit(static_cast<int>(i.n))))
    return std::nullopt;
  return i;
}

Decoded MultiplyOrDivide(const Encoding& e) {
  const uint32_t a = e.Bits(15, 12);
  Instruction i = {.d = e.Bits(11, 8),
                   .n = e.Bits(19, 16),
                   .operand = {e.Bits(3, 0)},
                   .second = a == kPc ? kNoRegister : a,
                   .is_signed = !e.Bit(21)};
  if (e.Is(0xfff000e0, 0xfb000000) && (a != kPc || !e.Bit(4))) {
    i.op = kMultiply;
    i.add = !e.Bit(4);
  } else if (e.Is(0xff9000f0, 0xfb800000)) {
    i.op = kMultiplyLong;
    i.second = std::exchange(i.d, a);
    i.add = e.Bit(22);
  } else if (e.Is(0xfff000f0, 0xfb500000) && e.has_dsp()) {
    i.op = kMultiplyHigh;
  } else if (e.Is(0xfff000c0, 0xfb100000) && e.has_dsp()) {
    i.op = kMultiplyHalves;
    i.first = 16 * e.Bits(5, 5);
    i.count = 16 * e.Bits(4, 4);
  } else if (e.Is(0xffd0f0f0, 0xfb90f0f0) && e.has_divide()) {
    i.op = kDivide;
  } else {
    return std::nullopt;
  }
  return i;
}

Decoded OfRegisters(const Encoding& e) {
  const uint32_t d = e.Bits(11, 8), n = e.Bits(19, 16), m = e.Bits(3, 0);
  if (e.Is(0xff80f0f0, 0xfa00f000)) {
    const Operand shifted = {.m = n, .shift = static_cast<Shift>(e.Bits(22, 21)), .by = m};
    return {{kMov, d, kNoRegister, shifted, kNoRegister, e.Bit(20)}};
  }
  if (e.Is(0xffa0f0c0, 0xfa00f080) && (n == kPc || e.has_dsp()))
    return Extension(d, n, m, 8 * e.Bits(5, 4), e.Bit(22) ? 8 : 16, !e.Bit(20));
  if (e.Is(0xfff0f0f0, 0xfab0f080) && n == m) return {{kClz, d, kNoRegister, {m}}};
  if (e.Is(0xfff0f0c0, 0xfa90f080) && n == m && e.Bits(5, 4) != 3)
    return Reversal(d, m, e.Bit(5) ? kRbit : e.Bit(4) ? kRev16 : kRev);
  return MultiplyOrDivide(e);
}

Decoded NeonInThumb(Encoding e) {
  e.word = e.Bits(23, 0) | (e.Bit(25) ? 0xf2000000 | e.Bits(28, 28) << 24 : 0xf4000000);
  return DecodeNeon(e);
}

}  // namespace

Decoded DecodeThumb32(const Encoding& e) {
  if (e.Is(0xf8008000, 0xf0008000)) return BranchOrControl(e);
  if (!e.has_thumb2()) return std::nullopt;
  if (e.Is(0xfe400000, 0xe8000000)) return WideList(e);
  if (e.Is(0xfe400000, 0xe8400000)) return PairOrExclusive(e);
  if (e.Is(0xfe008000, 0xea000000))
    return WideArithmetic(e, Shifted(e.Bits(3, 0), e.Bits(5, 4), FiveBits(e)));
  if (e.Is(0xef000000, 0xef000000) || e.Is(0xff100000, 0xf9000000)) return NeonInThumb(e);
  if (e.Is(0xfff0f000, 0xf890f000) || e.Is(0xfff0ff00, 0xf810fc00) ||
      (e.Is(0xfff0ffc0, 0xf810f000) && e.Bits(3, 0) < kSp))
    return {{kNop}};  // PLD.
  if (e.Is(0xfc000000, 0xec000000)) return DecodeVfp(e);
  if (e.Is(0xfa008000, 0xf0000000)) return WideArithmetic(e, ModifiedImmediate(TwelveBits(e)));
  if (e.Is(0xfa008000, 0xf2000000)) return PlainImmediate(e);
  if (e.Is(0xfe000000, 0xf8000000)) return SingleTransfer(e);
  return OfRegisters(e);
}

}  // namespace ctxfuzz::isa
