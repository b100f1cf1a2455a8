// The FP and NEON instructions that only move data.
#include "arch/isa/encodings.h"

namespace ctxfuzz::isa {
namespace {

using enum Op;

// A register's number is four bits and one more, which a double has on top and a single below.
uint32_t FirstWord(const Encoding& e, int four_from, int one) {
  const uint32_t four = e.Bits(four_from + 3, four_from);
  return 2 * four + (e.Bit(8) ? 32 : 1) * e.Bits(one, one);
}

Decoded FloatTransfer(const Encoding& e) {
  const bool single = e.Bit(24) && !e.Bit(21);
  if (!single && e.Bit(24) == e.Bit(23)) return std::nullopt;
  Instruction i = Transfer(e, false, Immediate(4 * e.Bits(7, 0)), e.Bit(21));
  i.op = e.Bit(20) ? kFloatLoad : kFloatStore;
  i.d = kNoRegister;
  i.first = FirstWord(e, 12, 22);
  // FLDMX and FSTMX skip one word.
  i.count = single ? 1 + e.Bits(8, 8) : e.Bits(7, 0) & ~e.Bits(8, 8);
  if (i.count == 0 || i.count > 32 || (!e.Bit(8) && i.first + i.count > 32)) return std::nullopt;
  return i;
}

bool HasNeon(const Encoding& e) { return e.target.fpu.starts_with("neon"); }

Decoded Fill(uint32_t first, bool quad, Operand from, uint32_t bytes) {
  const uint32_t count = quad ? 4 : 2;
  if (first % count != 0) return std::nullopt;
  return {{.op = kFloatFill, .operand = from, .bytes = bytes, .first = first, .count = count}};
}

// VMOV and VMVN of a byte that is shifted within each element.
Decoded FillWithImmediate(const Encoding& e, uint32_t first) {
  const uint32_t mode = e.Bits(11, 8),
                 byte = e.Bits(24, 24) << 7 | e.Bits(18, 16) << 4 | e.Bits(3, 0);
  const uint32_t bytes = mode < 8 ? 4 : mode < 12 ? 2 : 1, shift = 8 * (mode / 2 % bytes);
  if (mode % 2 != 0 || mode == 12 || (bytes == 1 && e.Bit(5)) || (byte == 0 && shift != 0))
    return std::nullopt;
  return Fill(first, e.Bit(6), Immediate(e.Bit(5) ? ~(byte << shift) : byte << shift), bytes);
}

// VLD1 and VST1 of whole registers. In little-endian memory the size of an element does not matter.
Decoded VectorTransfer(const Encoding& e, uint32_t first) {
  const uint32_t type = e.Bits(11, 8), hint = e.Bits(5, 4), m = e.Bits(3, 0);
  const uint32_t registers = type == 7 ? 1 : type == 10 ? 2 : type == 6 ? 3 : type == 2 ? 4 : 0;
  const uint32_t alignment = hint == 0 ? 1 : 4U << hint;
  if (registers == 0 || 8 * registers % alignment != 0 || first + 2 * registers > 64 ||
      e.Bits(19, 16) == kPc)
    return std::nullopt;
  return {{.op = e.Bit(21) ? kFloatLoad : kFloatStore,
           .n = e.Bits(19, 16),
           .operand = m == kSp || m == kPc ? Immediate(8 * registers) : Operand{m},
           .before = false,
           .writeback = m != kPc,
           .alignment = alignment,
           .first = first,
           .count = 2 * registers}};
}

Decoded AnyVfp(const Encoding& e) {
  const Op move = e.Bit(20) ? kFromFloat : kToFloat;
  const uint32_t t = e.Bits(15, 12);
  if (e.Is(0x0fe00ed0, 0x0c400a10) && FirstWord(e, 0, 5) != 31)
    return {
        {.op = move, .d = t, .second = e.Bits(19, 16), .first = FirstWord(e, 0, 5), .count = 2}};
  if (e.Is(0x0e000e00, 0x0c000a00)) return FloatTransfer(e);
  if (e.Is(0x0fe00f7f, 0x0e000a10) || e.Is(0x0fc00f7f, 0x0e000b10))
    return {{.op = move, .d = t, .first = FirstWord(e, 16, 7) + e.Bits(21, 21), .count = 1}};
  if (e.Is(0x0f900f5f, 0x0e800b10) && HasNeon(e) && !(e.Bit(22) && e.Bit(5)))
    return Fill(FirstWord(e, 16, 7), e.Bit(21), {t}, e.Bit(22) ? 1 : e.Bit(5) ? 2 : 4);
  const uint32_t special = e.Bits(19, 16);
  if (e.Is(0x0fe00fff, 0x0ee00a10) &&
      (special == 1 || (special == 8 && t != kPc && !e.target.thumb_only())))
    return {{.op = e.Bit(20) ? kVmrs : kVmsr, .d = t, .special = special}};
  if (e.Is(0x0fbf0ed0, 0x0eb00a40) && !(e.Bit(8) && e.target.fpu.ends_with("sp-d16"))) {
    return {{.op = kFloatCopy,
             .operand = Immediate(FirstWord(e, 0, 5)),
             .first = FirstWord(e, 12, 22),
             .count = 1 + e.Bits(8, 8)}};
  }
  return std::nullopt;
}

}  // namespace

Decoded DecodeVfp(const Encoding& e) {
  const auto words = static_cast<uint32_t>(2 * e.target.double_registers);
  const Decoded i = AnyVfp(e);
  if (!i || words == 0 || i->first + i->count > words ||
      (i->op == kFloatCopy && i->operand.immediate >= words))
    return std::nullopt;
  return i;
}

Decoded DecodeNeon(const Encoding& e) {
  const auto word = [&](int four_from, int one) {
    return 2 * e.Bits(four_from + 3, four_from) + 32 * e.Bits(one, one);
  };
  const uint32_t d = word(12, 22), m = word(0, 5), count = e.Bit(6) ? 4 : 2;
  if (!HasNeon(e)) return std::nullopt;
  if (e.Is(0xfeb80090, 0xf2800010)) return FillWithImmediate(e, d);
  if (e.Is(0xff900000, 0xf4000000)) return VectorTransfer(e, d);
  // VMOV is a VORR of a register with itself.
  if (e.Is(0xffb00f10, 0xf2200110) && word(16, 7) == m && (d | m) % count == 0)
    return {{.op = kFloatCopy, .operand = Immediate(m), .first = d, .count = count}};
  return std::nullopt;
}

}  // namespace ctxfuzz::isa
