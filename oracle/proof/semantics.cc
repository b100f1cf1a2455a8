// What the transfers and branches do, and which part runs an instruction. semantics_test.cc, in
// fuzz/kernel/prove, holds all to Unicorn.
#include <bit>
#include <utility>

#include "arch/core.h"
#include "arch/it_block.h"
#include "oracle/proof/processor.h"

namespace ctxfuzz::proof {

using enum isa::Op;
using isa::kNoRegister;

Term Processor::Passes(uint32_t condition) const {
  const Terms even = {z, c, n, v, c && !z, n == v, !z && n == v, Truth(true)};
  return condition % 2 == 0 ? even[condition / 2] : !even[condition / 2];
}

Term Processor::AddressOf(const Instruction& i) {
  const Term base = i.n == kPc ? Masked(Get(kPc), ~3U) : Get(i.n);
  const Term offset = Evaluate(i.operand).value;
  const Term moved = i.add ? Plus(base, offset) : Minus(base, offset);
  if (i.writeback) Set(i.n, moved);
  return i.before ? moved : base;
}

void Processor::TransferSingle(const Instruction& i) {
  const Term address = AddressOf(i);
  if (i.op == kStoreExclusive) {
    const bool stores = std::exchange(monitor_open, false) &&
                        environment_.Decide(!BitOf(environment_.Unknown(), 0));
    if (stores) environment_.Store(address, 4, Get(i.d));
    return Set(i.second, Number(stores ? 0 : 1));
  }
  if (i.second != kNoRegister && target_.architecture == Architecture::kV5)
    Require(!BitOf(address, 2), "on ARMv5, LDRD and STRD need a multiple of 8");
  if (i.op == kStore) {
    environment_.Store(address, i.bytes, Get(i.d));
    if (i.second != kNoRegister) environment_.Store(Plus(address, 4), 4, Get(i.second));
    return;
  }
  monitor_open |= i.op == kLoadExclusive;
  const Term value = environment_.Load(address, i.bytes);
  if (i.second != kNoRegister) Set(i.second, environment_.Load(Plus(address, 4), 4));
  Set(i.d, i.is_signed ? Fold(Extended(value.extract(8 * i.bytes - 1, 0), 32, true)) : value);
}

Term Processor::AddressOfList(const Instruction& i, uint32_t count, Term& base) {
  const Term lowest = Plus(base, (i.add ? 0 : -4 * count) + (i.add == i.before ? 4 : 0));
  if (i.writeback) base = Plus(base, i.add ? 4 * count : -4 * count);
  return lowest;
}

void Processor::TransferList(const Instruction& i) {
  const bool returns = i.caret && i.op == kLoadMultiple && i.list >> kPc != 0;
  const uint32_t own = mode;
  Term base = Get(i.n);
  Term address = AddressOfList(i, std::popcount(i.list), base);
  const Term spsr = i.caret ? Spsr() : base;
  if (i.caret && !returns) EnterMode(kSystemMode);
  std::optional<Term> target;
  for (uint32_t rest = i.list; rest != 0; rest &= rest - 1, address = Plus(address, 4)) {
    const uint32_t number = std::countr_zero(rest);
    if (i.op == kStoreMultiple) {
      environment_.Store(address, 4, Get(number));
    } else {
      (number == kPc ? target.emplace(base) : r[number]) = environment_.Load(address, 4);
    }
  }
  EnterMode(own);
  if (i.writeback) Set(i.n, base);
  if (target) returns ? ReturnTo(*target, spsr) : Jump(*target);
}

void Processor::TransferFloat(const Instruction& i) {
  constexpr uint32_t kFpexc = 8, kFpuEnabled = 0x40000000;
  UseFpu();
  if (i.op == kVmrs && i.d == kPc) return SetFlags(fpscr, 0xf0000000);
  if (i.op == kVmrs) return Set(i.d, i.special == kFpexc ? Number(kFpuEnabled) : fpscr);
  if (i.op == kVmsr && i.special == kFpexc)
    return Require(Equals(Get(i.d), kFpuEnabled), "an FPU that is off is not modelled");
  if (i.op == kVmsr) fpscr = Masked(Get(i.d), fpscr_bits());
  const Term address = i.op == kFloatLoad || i.op == kFloatStore ? AddressOf(i) : pc;
  Require(Equals(Masked(address, i.alignment - 1), 0),
          "its address may lack the alignment that it names");
  for (uint32_t k = 0; k < i.count; ++k) {
    Term& word = s[i.first + k];
    if (i.op == kFloatLoad) word = environment_.Load(Plus(address, 4 * k), 4);
    if (i.op == kFloatStore) environment_.Store(Plus(address, 4 * k), 4, word);
    if (i.op == kFloatCopy) word = s[i.operand.immediate + k];
    if (i.op == kFloatFill) word = Repeated(Evaluate(i.operand).value, i.bytes);
    if (i.op == kToFloat) word = Get(k == 0 ? i.d : i.second);
    if (i.op == kFromFloat) Set(k == 0 ? i.d : i.second, word);
  }
}

void Processor::Branch(const Instruction& i) {
  if (i.op == kCompareBranch && environment_.Decide(Get(i.n) == 0) == i.add) return;
  const Term target = Evaluate(i.operand).value;
  if (i.links) r[kLr] = Plus(pc, in_thumb_ ? 1 : 0);
  if (i.op != kBranchExchange) {
    pc = target;
    return;
  }
  if (i.links && exception != 0)
    Require(z3::ult(target, Number(0xf0000000)), "BLX does not return from an exception");
  Jump(target);
}

void Processor::Perform(const Instruction& i) {
  if (i.op <= kMultiply) return Compute(i);
  if (i.op <= kDivide) return ComputeWide(i);
  if (i.op <= kClz) return ComputeBits(i);
  if (i.op >= kFloatLoad) return TransferFloat(i);
  switch (i.op) {
    case kLoadMultiple:
    case kStoreMultiple:
      return TransferList(i);
    case kBranch:
    case kBranchExchange:
    case kCompareBranch:
      return Branch(i);
    case kClrex:
      monitor_open = false;
      return;
    case kIt:
      it_state = Number(i.operand.immediate);
      return;
    case kNop:
      return;
    case kSvc:
      return EnterException(kSvCall);
    case kMrs:
      return Set(i.d, ReadSpecial(i.special));
    case kMsr:
      return target_.thumb_only() ? WriteSpecial(i) : WriteStatus(i);
    case kCps:
      return ChangeState(i);
    case kSrs:
    case kRfe:
      return TransferReturnState(i);
    default:
      return TransferSingle(i);
  }
}

void Processor::Execute(const Instruction& instruction) {
  address_ = *NumberOf(pc);
  in_thumb_ = environment_.Decide(thumb);
  it_state = Number(ItAdvance(environment_.Resolve(it_state, "the IT state"), 1));
  pc = Number(address_ + instruction.size);
  if (instruction.condition == isa::kAlways || environment_.Decide(Passes(instruction.condition)))
    Perform(instruction);
}

}  // namespace ctxfuzz::proof
