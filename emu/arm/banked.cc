// IRQ and SVC on cores with banked modes: the A and R profiles, and ARMv5.
//
// Entry saves CPSR in the new mode's SPSR and the return address in its lr, masks IRQs, and jumps
// to the vector in ARM state. It touches no stack and leaves the exclusive monitor open. The core
// returns by itself, with an instruction that loads pc and CPSR together.
#include <bit>
#include <cstring>

#include "arch/it_block.h"
#include "emu/arm/exceptions.h"
#include "emu/arm/nvic.h"

namespace ctxfuzz {
namespace {

constexpr uint32_t kModeBits = 0x1f;
constexpr uint32_t kModeUser = 0x10;
constexpr uint32_t kModeIrq = 0x12;
constexpr uint32_t kModeSupervisor = 0x13;
constexpr uint32_t kModeSystem = 0x1f;
constexpr uint32_t kThumb = 1 << 5;
constexpr uint32_t kIrqMasked = 1 << 7;
constexpr uint32_t kFpexcEnabled = 1 << 30;

bool IsThreadMode(uint32_t cpsr) {
  return (cpsr & kModeBits) == kModeUser || (cpsr & kModeBits) == kModeSystem;
}

class Banked final : public ExceptionModel {
 public:
  Banked(Engine& engine, const MachineOptions& options, Observer* const& observer)
      : engine_(engine), observer_(observer), options_(options) {}

  std::any Save() const override { return lines_; }
  void Restore(const std::any& saved) override {
    lines_ = std::any_cast<uint32_t>(saved);
    returning_.reset();
  }

  void Pend(int exception) override { lines_ |= 1U << (exception - kFirstIrq); }
  bool AnyPending() const override { return lines_ != 0; }
  int Preempting() override {
    return AnyPending() && !Masked() ? kFirstIrq + std::countr_zero(lines_) : 0;
  }
  bool CanTake(int) override { return !Masked(); }
  bool WouldWake() override { return AnyPending(); }

  Transfer Enter(int exception, uint32_t pc) override;
  Transfer Return(uint32_t address) override {
    return {.fault = Stop{.reason = StopReason::kBadFetch, .address = address}};
  }
  std::optional<Stop> Before(InstructionClass kind, const Instruction& instruction) override;
  std::optional<uint8_t> TakeReturn() override;
  void ForgetMasks() override {}

  std::optional<uint32_t> Read(uint32_t address, unsigned, uint64_t) override {
    if (address != CF_IRQ_TAKE) return std::nullopt;
    if (lines_ == 0) return UINT32_MAX;
    const uint32_t line = std::countr_zero(lines_);
    lines_ &= lines_ - 1;
    return line;
  }
  bool Write(uint32_t, unsigned, uint32_t, uint64_t) override { return false; }

  uint64_t TimerDue() const override { return kNever; }
  void RunTimer(uint64_t) override {}

  bool ReadStatus(RegisterFile& file) override {
    file.values[kPsr] = engine_.Get(UC_ARM_REG_CPSR);
    file.live |= RegisterRange(kPsr, 1);
    return engine_.target().has_fpu() && (engine_.Get(UC_ARM_REG_FPEXC) & kFpexcEnabled) != 0;
  }
  bool InHandler() const override { return !IsThreadMode(engine_.Get(UC_ARM_REG_CPSR)); }
  bool Masked() override { return (engine_.Get(UC_ARM_REG_CPSR) & kIrqMasked) != 0; }
  bool ResetRequested() const override { return false; }

 private:
  struct Returning {
    uint32_t psr;
    uint8_t* slot;  // Where RFE reads it from. Null when it comes from SPSR.
  };

  uint8_t* RfeStatusSlot(const Instruction& instruction) const;

  Engine& engine_;
  Observer* const& observer_;
  MachineOptions options_;
  uint32_t lines_ = 0;
  std::optional<Returning> returning_;
};

Transfer Banked::Enter(int exception, uint32_t pc) {
  const uint32_t cpsr = engine_.Get(UC_ARM_REG_CPSR);
  const bool svc = exception == kSvCall;
  observer_->OnException(exception, IsThreadMode(cpsr) ? Origin::kThread : Origin::kHandler);
  if (IsThreadMode(cpsr)) ScribbleBelow(engine_, engine_.Get(UC_ARM_REG_SP), options_);
  engine_.Set(UC_ARM_REG_CPSR, (cpsr & ~(kModeBits | kThumb | kPsrItBits)) | kIrqMasked |
                                   (svc ? kModeSupervisor : kModeIrq));
  engine_.Set(UC_ARM_REG_SPSR, cpsr);
  engine_.Set(UC_ARM_REG_LR, svc ? pc : pc + 4);
  return {.pc = svc ? 0x08U : 0x18U};
}

// Null if the instruction is no RFE, or is about to fault.
uint8_t* Banked::RfeStatusSlot(const Instruction& instruction) const {
  const uint32_t bits = instruction.bits;
  if (instruction.thumb ? bits >> 28 != 0xe : bits >> 28 != 0xf) return nullptr;
  const bool up = (bits >> 23 & 1) != 0;
  const bool before = instruction.thumb ? !up : (bits >> 24 & 1) != 0;
  const uint32_t base = engine_.Get(UnicornCoreRegister(static_cast<int>(bits >> 16) & 0xf));
  return engine_.Ram((up ? base : base - 8) + (before == up ? 4 : 0) + 4, 4);
}

std::optional<Stop> Banked::Before(InstructionClass kind, const Instruction& instruction) {
  if (kind != InstructionClass::kExceptionReturn) return std::nullopt;
  const uint32_t cpsr = engine_.Get(UC_ARM_REG_CPSR);
  if (!instruction.thumb && !ConditionHolds(instruction.bits >> 28, cpsr)) return std::nullopt;
  Returning returning{0, RfeStatusSlot(instruction)};
  if (returning.slot != nullptr) {
    std::memcpy(&returning.psr, returning.slot, sizeof returning.psr);
    const uint32_t hidden = returning.psr & ~kPsrItBits;
    std::memcpy(returning.slot, &hidden, sizeof hidden);
  } else if (IsThreadMode(cpsr)) {
    return Stop{.reason = StopReason::kBadException,
                .detail = "exception return from User or System mode, which have no SPSR"};
  } else {
    returning.psr = engine_.Get(UC_ARM_REG_SPSR);
    engine_.Set(UC_ARM_REG_SPSR, returning.psr & ~kPsrItBits);
  }
  returning_ = returning;
  return std::nullopt;
}

std::optional<uint8_t> Banked::TakeReturn() {
  if (!returning_) return std::nullopt;
  const auto [psr, slot] = *returning_;
  returning_.reset();
  if (slot != nullptr) std::memcpy(slot, &psr, sizeof psr);
  return (psr & kThumb) != 0 ? ItFromPsr(psr) : 0;
}

}  // namespace

std::unique_ptr<ExceptionModel> MakeBanked(Engine& engine, const MachineOptions& options,
                                           Observer* const& observer) {
  return std::make_unique<Banked>(engine, options, observer);
}

}  // namespace ctxfuzz
