// The 16-bit instructions of T32.
#include "arch/isa/encodings.h"

namespace ctxfuzz::isa {
namespace {

using enum Op;

// In an IT block, only a comparison sets the flags.
Instruction Narrow(const Encoding& e, Op op, uint32_t d, uint32_t n, Operand operand) {
  const bool compares = op >= kTst && op <= kCmn;
  return {.op = op,
          .d = compares ? kNoRegister : d,
          .n = n,
          .operand = operand,
          .sets_flags = compares || !e.in_it_block};
}

Decoded ShiftAddOrSubtract(const Encoding& e) {
  const uint32_t d = e.Bits(2, 0), n = e.Bits(5, 3);
  if (e.Bits(12, 11) == 3) {
    return Narrow(e, e.Bit(9) ? kSub : kAdd, d, n,
                  e.Bit(10) ? Immediate(e.Bits(8, 6)) : Operand{e.Bits(8, 6)});
  }
  if (e.Bits(12, 6) == 0 && e.in_it_block) return std::nullopt;
  return Narrow(e, kMov, d, kNoRegister, Shifted(n, e.Bits(12, 11), e.Bits(10, 6)));
}

Instruction OfLowRegisters(const Encoding& e) {
  constexpr Op kOps[] = {kAnd, kEor, kMov, kMov, kMov, kAdc,      kSbc, kMov,
                         kTst, kRsb, kCmp, kCmn, kOrr, kMultiply, kBic, kMvn};
  const uint32_t code = e.Bits(9, 6), d = e.Bits(2, 0), m = e.Bits(5, 3);
  const Op op = kOps[code];
  if (op == kRsb) return Narrow(e, op, d, m, Immediate(0));
  if (op != kMov) return Narrow(e, op, d, d, {m});
  const Shift shift = code == 7 ? Shift::kRor : static_cast<Shift>(code - 2);
  return Narrow(e, op, d, kNoRegister, {.m = d, .shift = shift, .by = m});
}

Decoded OfHighRegisters(const Encoding& e) {
  const uint32_t d = e.Bits(7, 7) << 3 | e.Bits(2, 0), m = e.Bits(6, 3);
  if (e.Bits(9, 8) == 3) {
    if (e.Bits(2, 0) != 0) return std::nullopt;
    return {{.op = kBranchExchange, .operand = {m}, .links = e.Bit(7)}};
  }
  if (d < 8 && m < 8 && (e.v5() || e.Bit(8))) return std::nullopt;
  if (e.Bit(8)) return Narrow(e, kCmp, d, d, {m});
  return e.Bit(9) ? Instruction{kMov, d, kNoRegister, {m}} : Instruction{kAdd, d, d, {m}};
}

Instruction NarrowTransfer(const Encoding& e, bool load, uint32_t bytes, Operand offset) {
  return {.op = load ? kLoad : kStore,
          .d = e.Bits(2, 0),
          .n = e.Bits(5, 3),
          .operand = offset,
          .bytes = bytes};
}

Instruction IndexedTransfer(const Encoding& e) {
  constexpr uint32_t kBytes[] = {4, 2, 1, 1, 4, 2, 1, 2};
  const uint32_t code = e.Bits(11, 9);
  Instruction i = NarrowTransfer(e, code >= 3, kBytes[code], {e.Bits(8, 6)});
  i.is_signed = code % 4 == 3;
  return i;
}

Instruction NarrowList(bool load, uint32_t n, uint32_t list, bool descends) {
  return {.op = load ? kLoadMultiple : kStoreMultiple,
          .n = n,
          .add = !descends,
          .before = descends,
          .writeback = !load || (list >> n & 1) == 0,
          .list = list};
}

Decoded NarrowMiscellaneous(const Encoding& e) {
  if (e.Is(0xff00, 0xb000))
    return {{e.Bit(7) ? kSub : kAdd, kSp, kSp, Immediate(4 * e.Bits(6, 0))}};
  if (e.Is(0xf600, 0xb400))
    return NarrowList(e.Bit(11), kSp, e.Bits(7, 0) | e.Bits(8, 8) << (e.Bit(11) ? kPc : kLr),
                      !e.Bit(11));
  if (e.v5()) return std::nullopt;
  if (e.Is(0xff00, 0xb200))
    return BitField(kExtract, e.Bits(2, 0), {e.Bits(5, 3)}, 0, e.Bit(6) ? 8 : 16, !e.Bit(7));
  if (e.Is(0xff80, 0xba00)) return Reversal(e.Bits(2, 0), e.Bits(5, 3), e.Bit(6) ? kRev16 : kRev);
  const uint32_t masks = !e.has_thumb2() ? 2 : e.target.thumb_only() ? 3 : 7;
  if (e.Is(0xffef & ~masks, 0xb660) && e.Bits(2, 0) != 0)
    return {{.op = kCps, .add = e.Bit(4), .mask = e.Bits(2, 0) << 6}};
  if (e.Is(0xff0f, 0xbf00) && e.Bits(7, 4) <= 4) return {{kNop}};
  if (!e.has_thumb2()) return std::nullopt;
  if (e.Is(0xf500, 0xb100)) {
    return {{.op = kCompareBranch,
             .n = e.Bits(2, 0),
             .operand = Immediate(e.address + 4 + (e.Bits(9, 9) << 6 | e.Bits(7, 3) << 1)),
             .add = e.Bit(11)}};
  }
  if (e.Is(0xff00, 0xbf00) && e.Bits(3, 0) != 0 && e.Bits(7, 4) < kAlways)
    return {{.op = kIt, .operand = Immediate(e.Bits(7, 0))}};
  return std::nullopt;
}

}  // namespace

Decoded DecodeThumb16(const Encoding& e) {
  constexpr Op kWithImmediate[] = {kMov, kCmp, kAdd, kSub};
  const uint32_t high = e.Bits(10, 8), pc = e.address + 4;
  const Operand words = Immediate(4 * e.Bits(7, 0));
  switch (e.Bits(15, 12)) {
    case 0:
    case 1:
      return ShiftAddOrSubtract(e);
    case 2:
    case 3:
      return Narrow(e, kWithImmediate[e.Bits(12, 11)], high, high, Immediate(e.Bits(7, 0)));
    case 4:
      if (e.Bit(11)) return {{kLoad, high, kPc, words}};
      return e.Bit(10) ? OfHighRegisters(e) : OfLowRegisters(e);
    case 5:
      return IndexedTransfer(e);
    case 6:
      return NarrowTransfer(e, e.Bit(11), 4, Immediate(4 * e.Bits(10, 6)));
    case 7:
      return NarrowTransfer(e, e.Bit(11), 1, Immediate(e.Bits(10, 6)));
    case 8:
      return NarrowTransfer(e, e.Bit(11), 2, Immediate(2 * e.Bits(10, 6)));
    case 9:
      return {{e.Bit(11) ? kLoad : kStore, high, kSp, words}};
    case 10:
      if (e.Bit(11)) return {{kAdd, high, kSp, words}};
      return {{kMov, high, kNoRegister, Immediate((pc & ~3U) + words.immediate)}};
    case 11:
      return NarrowMiscellaneous(e);
    case 12:
      return NarrowList(e.Bit(11), high, e.Bits(7, 0), false);
    case 13:
      if (e.Bits(11, 9) == 7) return e.Bit(8) ? Decoded(Instruction{kSvc}) : std::nullopt;
      return {{.op = kBranch,
               .operand = Immediate(pc + SignExtend(e.Bits(7, 0) << 1, 9)),
               .condition = e.Bits(11, 8)}};
    default:
      return {{.op = kBranch, .operand = Immediate(pc + SignExtend(e.Bits(10, 0) << 1, 12))}};
  }
}

}  // namespace ctxfuzz::isa
