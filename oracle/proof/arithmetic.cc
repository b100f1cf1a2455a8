// What the instructions that compute do.
#include "oracle/proof/processor.h"

namespace ctxfuzz::proof {

using enum isa::Op;
using isa::kNoRegister;

constexpr unsigned kSaturationBit = 27;

Processor::Shifted Processor::Evaluate(const isa::Operand& operand) const {
  using enum isa::Shift;
  if (operand.m == kNoRegister)
    return {Number(operand.immediate), operand.rotated ? Truth(operand.immediate >> 31 != 0) : c};
  const Term value = Get(operand.m);
  if (operand.by == kNoRegister && operand.amount == 0) return {value, c};
  if (operand.shift == kRrx) return {Fold(z3::lshr(value, 1) | AsBit(c, 31)), BitOf(value, 0)};
  const Term amount =
      operand.by != kNoRegister ? Masked(Get(operand.by), 0xff) : Number(operand.amount);
  const auto shift = [&](const Term& by) {
    if (operand.shift == kRor) return z3::lshr(value, by & 31) | z3::shl(value, 32 - (by & 31));
    return operand.shift == kLsl   ? z3::shl(value, by)
           : operand.shift == kLsr ? z3::lshr(value, by)
                                   : z3::ashr(value, by);
  };
  // The carry is the bit that the last step of the shift moves out.
  const Term carry = BitOf(shift(Plus(amount, -1U)), operand.shift == kLsl ? 31 : 0);
  return {Fold(shift(amount)), Fold(z3::ite(amount == 0, c, carry))};
}

void Processor::Compute(const Instruction& i) {
  const Term a = Get(i.n);
  const auto [b, shifted_out] = Evaluate(i.operand);
  Term result = b, carry = shifted_out, overflow = v;
  const auto add = [&](const Term& x, const Term& y, const Term& in) {
    const Term wide = z3::zext(x, 1) + z3::zext(y, 1) + z3::zext(AsBit(in, 0), 1);
    const Term sum = wide.extract(31, 0);
    carry = wide.extract(32, 32) == 1;
    overflow = ((x ^ sum) & (y ^ sum)).extract(31, 31) == 1;
    return Fold(sum);
  };
  if (i.op == kAnd || i.op == kTst) result = Fold(a & b);
  if (i.op == kEor || i.op == kTeq) result = Fold(a ^ b);
  if (i.op == kOrr || i.op == kOrn) result = Fold(a | (i.op == kOrr ? b : ~b));
  if (i.op == kBic) result = Fold(a & ~b);
  if (i.op == kMvn) result = Fold(~b);
  if (i.op == kAdd || i.op == kCmn) add(a, b, Truth(false)), result = Plus(a, b);
  if (i.op == kSub || i.op == kCmp) add(a, ~b, Truth(true)), result = Minus(a, b);
  if (i.op == kRsb) result = add(~a, b, Truth(true));
  if (i.op == kAdc) result = add(a, b, c);
  if (i.op == kSbc) result = add(a, ~b, c);
  if (i.op == kRsc) result = add(~a, b, c);
  if (i.op == kMultiply) {
    const Term product = Fold(a * b);
    result = i.add ? Plus(Get(i.second), product) : Minus(Get(i.second), product);
  }
  if (i.d == kPc && i.sets_flags) return ReturnTo(result, Term(Spsr()));
  // Only ARM code on ARMv7 changes state by arithmetic on pc.
  if (i.d == kPc && (in_thumb_ || target_.architecture == Architecture::kV5)) {
    pc = Masked(result, in_thumb_ ? ~1U : ~3U);
    return;
  }
  Set(i.d, result);
  if (i.sets_flags)
    n = BitOf(result, 31), z = Fold(result == 0), c = Fold(carry), v = Fold(overflow);
}

void Processor::ComputeWide(const Instruction& i) {
  const Term a = Get(i.n), b = Get(i.operand.m), addend = Get(i.second);
  if (i.op == kDivide) {
    Require(b != 0, "it may divide by zero, which a core can be set to trap");
    return Set(i.d, Fold(i.is_signed ? a / b : z3::udiv(a, b)));
  }
  if (i.op == kMultiplyHalves) {
    const Term product = Extended(a.extract(i.first + 15, i.first), 32, true) *
                         Extended(b.extract(i.count + 15, i.count), 32, true);
    const Term sum = Plus(addend, Fold(product));
    status = Fold(status | AsBit(BitOf((product ^ sum) & (addend ^ sum), 31), kSaturationBit));
    return Set(i.d, sum);
  }
  Term product = Extended(a, 64, i.is_signed) * Extended(b, 64, i.is_signed);
  if (i.op == kMultiplyHigh) return Set(i.d, Plus(addend, Fold(product.extract(63, 32))));
  if (i.add) product = product + z3::concat(addend, Get(i.d));
  Set(i.d, Fold(product.extract(31, 0)));
  Set(i.second, Fold(product.extract(63, 32)));
}

void Processor::ComputeBits(const Instruction& i) {
  const Term from = Evaluate(i.operand).value;
  if (i.op == kInsert) {
    return Set(i.d, Merged(Get(i.d), z3::shl(from, Number(i.first)),
                           UINT32_MAX >> (32 - i.count) << i.first));
  }
  if (i.op == kExtract) {
    const Term field = from.extract(i.first + i.count - 1, i.first);
    return Set(i.d, Plus(Get(i.n), Fold(Extended(field, 32, i.is_signed))));
  }
  if (i.op == kReverse) {
    z3::expr_vector bits(from.ctx());
    for (unsigned bit = 32; bit-- > 0;) bits.push_back(from.extract(bit ^ i.mask, bit ^ i.mask));
    return Set(i.d, Fold(z3::concat(bits)));
  }
  Term zeros = Number(32);
  for (unsigned bit = 0; bit < 32; ++bit)
    zeros = z3::ite(BitOf(from, bit), Number(31 - bit), zeros);
  Set(i.d, Fold(zeros));
}

}  // namespace ctxfuzz::proof
