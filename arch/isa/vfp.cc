// The FP instructions that only move data.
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

Decoded AnyVfp(const Encoding& e) {
  const Op move = e.Bit(20) ? kFromFloat : kToFloat;
  const uint32_t t = e.Bits(15, 12);
  if (e.Is(0x0fe00ed0, 0x0c400a10) && FirstWord(e, 0, 5) != 31)
    return {
        {.op = move, .d = t, .second = e.Bits(19, 16), .first = FirstWord(e, 0, 5), .count = 2}};
  if (e.Is(0x0e000e00, 0x0c000a00)) return FloatTransfer(e);
  if (e.Is(0x0fe00f7f, 0x0e000a10) || e.Is(0x0fc00f7f, 0x0e000b10))
    return {{.op = move, .d = t, .first = FirstWord(e, 16, 7) + e.Bits(21, 21), .count = 1}};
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

}  // namespace ctxfuzz::isa
