#include "oracle/proof/processor.h"

#include <fmt/core.h>

namespace ctxfuzz::proof {
namespace {

constexpr uint32_t kAbortMode = 0x17, kUndefinedMode = 0x1b;
constexpr uint32_t kFlagBits = 0xf8000000, kGeBits = 0x000f0000;

// SYSm of a Cortex-M's MRS and MSR. Those below kMsp are parts of xPSR.
enum SpecialRegister : uint8_t {
  kMsp = 8,
  kPsp,
  kPsplim = 11,
  kPrimaskRegister = 16,
  kBasepriRegister,
  kBasepriMax,
  kFaultmaskRegister,
  kControlRegister
};

void CheckSpecial(uint32_t special, Architecture architecture) {
  const bool exists = (special <= kPsp && special != 4) || special == kPrimaskRegister ||
                      special == kControlRegister ||
                      (special == kPsplim && architecture == Architecture::kV8M) ||
                      (special > kPrimaskRegister && special < kControlRegister &&
                       architecture != Architecture::kV6M);
  if (!exists) throw Stuck{"this special register is not modelled"};
}

}  // namespace

Processor::Processor(const Target& target, z3::context& context, Environment& environment)
    : r(kPc, Word(context, 0)),
      pc(r[0]),
      thumb(context.bool_val(target.thumb_only())),
      it_state(pc),
      n(context.bool_val(false)),
      z(n),
      c(n),
      v(n),
      status(pc),
      s(2 * static_cast<size_t>(target.double_registers), pc),
      fpscr(pc),
      other_sp(pc),
      primask(pc),
      basepri(pc),
      faultmask(pc),
      psplim(pc),
      fpca(n),
      target_(target),
      environment_(environment) {
  for (const uint32_t each : {kIrqMode, kSupervisorMode, kAbortMode, kUndefinedMode, kSystemMode})
    banks.emplace(each, Bank{pc, pc, pc});
}

uint32_t Processor::status_bits() const {
  using enum Architecture;
  const Architecture architecture = target_.architecture;
  if (architecture == kV6M) return 0;
  if (architecture == kV5) return 0x080000c0;
  return 0x08000000 | (architecture != kV7M ? kGeBits : 0) | (target_.thumb_only() ? 0 : 0x3c0);
}

uint32_t Processor::fpscr_bits() const {
  return 0xf7c0009f | (target_.thumb_only() ? 0 : 0x00370000) |
         (target_.double_registers == 32 ? 0x08000000 : 0);
}

Term Processor::Psr() const {
  const bool m = target_.thumb_only();
  return Fold(AsBit(n, 31) | AsBit(z, 30) | AsBit(c, 29) | AsBit(v, 28) | status |
              z3::shl(it_state & 0xfc, 8) | z3::shl(it_state & 3, 25) | AsBit(thumb, m ? 24 : 5) |
              Number(m ? exception : mode));
}

void Processor::SetFlags(const Term& psr, uint32_t mask) {
  if (mask >> 31 != 0)
    n = BitOf(psr, 31), z = BitOf(psr, 30), c = BitOf(psr, 29), v = BitOf(psr, 28);
  status = Merged(status, psr, mask & status_bits());
}

void Processor::Require(const Term& condition, const char* otherwise) {
  if (!environment_.Decide(condition)) throw Stuck{otherwise};
}

Term Processor::Get(uint32_t number) const {
  return number < kPc ? r[number] : Number(number == kPc ? address_ + (in_thumb_ ? 4 : 8) : 0);
}

void Processor::Set(uint32_t number, const Term& value) {
  if (number == kPc) return Jump(value);
  if (number < kPc) r[number] = number == kSp && target_.thumb_only() ? Masked(value, ~3U) : value;
}

Term& Processor::Spsr() {
  if (mode == kSystemMode) throw Stuck{"System mode has no SPSR"};
  return banks.at(mode).spsr;
}

void Processor::EnterMode(uint32_t new_mode) {
  if (!banks.contains(new_mode)) throw Stuck{fmt::format("mode {:#x} is not modelled", new_mode)};
  banks.at(mode).sp = r[kSp];
  banks.at(mode).lr = r[kLr];
  mode = new_mode;
  r[kSp] = banks.at(mode).sp;
  r[kLr] = banks.at(mode).lr;
}

void Processor::SelectStack(int new_exception, bool new_spsel) {
  if (on_process_stack() != (new_exception == 0 && new_spsel)) std::swap(r[kSp], other_sp);
  exception = new_exception;
  spsel = new_spsel;
}

// The execution state bits of a PSR read as zero.
Term Processor::ReadSpecial(uint32_t special) {
  if (!target_.thumb_only()) return special != 0 ? Spsr() : Masked(Psr(), 0xf80f03df);
  CheckSpecial(special, target_.architecture);
  switch (special) {
    case kMsp:
    case kPsp:
      return StackPointer(special == kPsp);
    case kPsplim:
      return psplim;
    case kPrimaskRegister:
      return primask;
    case kBasepriRegister:
    case kBasepriMax:
      return basepri;
    case kFaultmaskRegister:
      return faultmask;
    case kControlRegister:
      return Fold(AsBit(fpca, 2) | Number(spsel ? 2 : 0));
    default:
      return Masked(Psr(),
                    (special < 4 ? kFlagBits | kGeBits : 0) | (special % 2 != 0 ? 0x1ff : 0));
  }
}

void Processor::WriteSpecial(const Instruction& i) {
  CheckSpecial(i.special, target_.architecture);
  const Term value = Get(i.operand.m), byte = Masked(value, 0xff);
  switch (i.special) {
    case kMsp:
    case kPsp:
      StackPointer(i.special == kPsp) = Masked(value, ~3U);
      return;
    case kPsplim:
      psplim = Masked(value, ~7U);
      return;
    case kPrimaskRegister:
      primask = Masked(value, 1);
      return;
    case kBasepriRegister:
      basepri = byte;
      return;
    case kBasepriMax:
      basepri = Fold(z3::ite(byte != 0 && (basepri == 0 || z3::ult(byte, basepri)), byte, basepri));
      return;
    case kFaultmaskRegister:
      faultmask = Masked(value, 1);
      return;
    case kControlRegister:
      Require(!BitOf(value, 0), "unprivileged tasks are not modelled");
      if (exception == 0) SelectStack(0, environment_.Decide(BitOf(value, 1)));
      if (target_.has_fpu()) fpca = BitOf(value, 2);
      return;
    default:
      if (i.special < 4)
        SetFlags(value, ((i.mask & 2) != 0 ? kFlagBits : 0) | ((i.mask & 1) != 0 ? kGeBits : 0));
  }
}

void Processor::WriteStatus(const Instruction& i) {
  const Term value = Evaluate(i.operand).value;
  uint32_t mask = 0;
  for (int byte = 0; byte < 4; ++byte) mask |= (i.mask >> byte & 1) * 0xffU << 8 * byte;
  if (i.special != 0) {
    const bool v5 = target_.architecture == Architecture::kV5;
    Spsr() = Masked(Merged(Spsr(), value, mask), v5 ? 0xf90000ff : 0xff0fffff);
    return;
  }
  SetFlags(value, mask);
  Require(!BitOf(status, 9), "big-endian data is not modelled");
  if ((mask & 1) != 0) EnterMode(environment_.Resolve(Masked(value, 0x1f), "the mode"));
}

void Processor::ChangeState(const Instruction& i) {
  if (!target_.thumb_only()) {
    SetFlags(Number(i.add ? i.mask : 0), i.mask);
    if (i.special != 0) EnterMode(i.special);
    return;
  }
  if ((i.mask & 0x80) != 0) primask = Number(i.add ? 1 : 0);
  if ((i.mask & 0x40) != 0) faultmask = Number(i.add ? 1 : 0);
}

}  // namespace ctxfuzz::proof
