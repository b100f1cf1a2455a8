// Exception entry and return, as B1.5 of the ARMv7-M manual and B1.8 of the ARMv7-A and R manual
// have them. Automatic and lazy FP stacking are on, and there is one security state.
#include <utility>

#include "arch/core.h"
#include "oracle/proof/processor.h"

namespace ctxfuzz::proof {
namespace {

constexpr uint32_t kBasicFrame = 32, kFloatFrame = 72;
constexpr uint32_t kStackedRegisters[] = {0, 1, 2, 3, 12, kLr};
constexpr uint32_t kToProcessStack = 4, kToThread = 8, kNoFloatFrame = 0x10;  // Of EXC_RETURN.
constexpr unsigned kPaddedBit = 9;                                            // Of a stacked xPSR.

}  // namespace

Term ItStateOf(const Term& psr) {
  return Fold((z3::lshr(psr, 8) & 0xfc) | (z3::lshr(psr, 25) & 3));
}

void Processor::Jump(const Term& target) {
  if (exception != 0) {
    const uint32_t value = environment_.Resolve(target, "where the handler returns to");
    if (value >= 0xf0000000) return PopFrame(value);
    pc = Number(value & ~1U);
  } else {
    pc = Masked(target, ~1U);
  }
  thumb = BitOf(target, 0);
}

void Processor::EnterException(int number) {
  if (target_.thumb_only()) return PushFrame(number);
  const bool svc = number == kSvCall;
  const Term psr = Psr();
  EnterMode(svc ? kSupervisorMode : kIrqMode);
  Spsr() = psr;
  r[kLr] = Plus(pc, svc ? 0 : 4);
  SetFlags(Number(0x180), svc ? 0x80 : 0x180);
  pc = Number(vectors + (svc ? 0x08 : 0x18));
  thumb = Truth(false);
  it_state = Number(0);
}

void Processor::ReturnTo(const Term& address, const Term& psr) {
  Require(Equals(Masked(psr, 0x01000200), 0), "the PSR that it returns with may have J or E set");
  EnterMode(environment_.Resolve(Masked(psr, 0x1f), "the mode that it returns to"));
  SetFlags(psr, UINT32_MAX);
  thumb = BitOf(psr, 5);
  it_state = target_.architecture == Architecture::kV5 ? Number(0) : ItStateOf(psr);
  pc = Fold(address & z3::ite(thumb, Number(~1U), Number(~3U)));
}

void Processor::TransferReturnState(const Instruction& i) {
  if (i.op == isa::Op::kRfe) {
    const Term address = AddressOfList(i, 2, r[i.n]);
    const Term target = environment_.Load(address, 4);
    return ReturnTo(target, environment_.Load(Plus(address, 4), 4));
  }
  const Term lr = r[kLr], spsr = Spsr();
  const uint32_t own = mode;
  EnterMode(i.special);
  const Term address = AddressOfList(i, 2, r[kSp]);
  EnterMode(own);
  environment_.Store(address, 4, lr);
  environment_.Store(Plus(address, 4), 4, spsr);
}

void Processor::PushFrame(int number) {
  if (exception != 0) throw Stuck{"an exception from one of the port's handlers is not modelled"};
  Require(Equals(primask | faultmask, 0), "an SVC with interrupts masked is a HardFault");
  const bool extended = environment_.Decide(fpca), padded = environment_.Decide(BitOf(r[kSp], 2));
  const Term frame = Plus(r[kSp], -(kBasicFrame + (extended ? kFloatFrame : 0) + (padded ? 4 : 0)));
  uint32_t offset = 0;
  const auto push = [&](const Term& value) {
    environment_.Store(Plus(frame, std::exchange(offset, offset + 4)), 4, value);
  };
  for (const uint32_t stacked : kStackedRegisters) push(r[stacked]);
  push(pc);
  push(Psr() | Number(padded ? 1 << kPaddedBit : 0));
  if (extended) lazy_area = Plus(frame, kBasicFrame);
  r[kSp] = frame;
  r[kLr] = Number((target_.architecture == Architecture::kV8M ? 0xffffffa0 : 0xffffffe1) |
                  kToThread | (spsel ? kToProcessStack : 0) | (extended ? 0 : kNoFloatFrame));
  SelectStack(number, false);
  // These are UNKNOWN, though only an interrupt that comes at the same time changes them.
  for (const uint32_t stacked : {0, 1, 2, 3, 12}) {
    if (number != kSvCall) r[stacked] = environment_.Unknown();
  }
  fpca = Truth(false);
  monitor_open = false;
  it_state = Number(0);
  Jump(environment_.Load(Number(vectors + 4 * number), 4));
}

void Processor::PopFrame(uint32_t exc_return) {
  const uint32_t fixed = target_.architecture == Architecture::kV8M ? 0xffffff80 : 0xffffffe1;
  const bool extended = (exc_return & kNoFloatFrame) == 0;
  if ((exc_return & (fixed | kToThread | 2)) != (fixed | kToThread) ||
      (extended && !target_.has_fpu()))
    throw Stuck{"EXC_RETURN is not valid for a return to thread mode"};
  SelectStack(0, (exc_return & kToProcessStack) != 0);
  const Term frame = r[kSp];
  uint32_t offset = 0;
  const auto pop = [&] {
    return environment_.Load(Plus(frame, std::exchange(offset, offset + 4)), 4);
  };
  for (const uint32_t stacked : kStackedRegisters) r[stacked] = pop();
  pc = Masked(pop(), ~1U);
  const Term psr = pop();
  Require(Equals(Masked(psr, 0x010001ff), 0x01000000),
          "the stacked xPSR may lack the Thumb bit, or name an exception");
  // While the room is still only reserved, the registers have not been disturbed.
  if (extended && !std::exchange(lazy_area, std::nullopt)) {
    for (int i = 0; i < 16; ++i) s[i] = pop();
    fpscr = Masked(pop(), fpscr_bits());
  }
  r[kSp] = Plus(frame, kBasicFrame + (extended ? kFloatFrame : 0));
  if (environment_.Decide(BitOf(psr, kPaddedBit)) && !environment_.Decide(BitOf(r[kSp], 2)))
    r[kSp] = Plus(r[kSp], 4);
  SetFlags(psr, UINT32_MAX);
  thumb = Truth(true);
  it_state = target_.architecture == Architecture::kV6M ? Number(0) : ItStateOf(psr);
  fpca = Truth(extended);
  faultmask = Number(0);
  monitor_open = false;
}

void Processor::PreserveFloatState() {
  const std::optional<Term> area = std::exchange(lazy_area, std::nullopt);
  for (uint32_t i = 0; area && i <= 16; ++i)
    environment_.Store(Plus(*area, 4 * i), 4, i < 16 ? s[i] : fpscr);
}

// A new FP context takes FPSCR from FPDSCR.
void Processor::UseFpu() {
  PreserveFloatState();
  if (!target_.thumb_only() || fpca.is_true()) return;
  fpscr = z3::ite(fpca, fpscr, Masked(environment_.Unknown(), fpscr_bits()));
  fpca = Truth(true);
}

}  // namespace ctxfuzz::proof
