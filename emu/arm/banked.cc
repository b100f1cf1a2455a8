// IRQ, SVC and the undefined instruction of a disabled FPU, on cores with banked modes: the A and R
// profiles, and ARMv5.
//
// Entry saves CPSR in the new mode's SPSR and the return address in its lr, masks IRQs, and jumps
// to the vector. It touches no stack and leaves the exclusive monitor open. The core
// returns by itself, with an instruction that loads pc and CPSR together.
#include <bit>
#include <cstring>

#include "arch/it_block.h"
#include "emu/arm/exceptions.h"
#include "emu/arm/gic.h"
#include "emu/arm/system_control.h"

namespace ctxfuzz {
namespace {

constexpr uint32_t kModeBits = 0x1f;
constexpr uint32_t kModeUser = 0x10;
constexpr uint32_t kModeIrq = 0x12;
constexpr uint32_t kModeSupervisor = 0x13;
constexpr uint32_t kModeUndefined = 0x1b;
constexpr uint32_t kModeSystem = 0x1f;
constexpr uint32_t kThumb = 1 << 5;
constexpr uint32_t kIrqMasked = 1 << 7;
constexpr uint32_t kFpexcEnabled = 1 << 30;

bool LacksSpsr(uint32_t cpsr) {
  return (cpsr & kModeBits) == kModeUser || (cpsr & kModeBits) == kModeSystem;
}

class Banked final : public ExceptionModel {
 public:
  Banked(Engine& engine, const MachineOptions& options, Observer* const& observer, Core core)
      : engine_(engine),
        observer_(observer),
        options_(options),
        state_{SystemControl(engine.map().vectors, options.gic)} {
    if (options.gic) state_.gic.emplace(*options.gic, options.priority_bits, core, options.cores);
    if (options.cores > 1) state_.system.SetCore(core);
  }

  std::any Save() const override { return state_; }
  void Restore(const std::any& saved) override {
    state_ = std::any_cast<const State&>(saved);
    returning_.reset();
  }

  void Pend(int exception) override {
    if (state_.gic) return state_.gic->Pend(IdOf(exception));
    state_.lines |= 1U << (exception - kFirstIrq);
  }
  bool AnyPending() const override {
    return state_.gic ? state_.gic->AnyPending() : state_.lines != 0;
  }
  int Preempting() override {
    const int exception = Signalled();
    return exception != 0 && !MasksIrq() ? exception : 0;
  }
  bool CanTake(int exception) override {
    return !MasksIrq() && (!state_.gic || state_.gic->WouldSignal(IdOf(exception)));
  }
  bool WouldWake() override { return Signalled() != 0; }

  Transfer Enter(int exception, uint32_t pc) override;
  Transfer Return(uint32_t address) override {
    return {.fault = Stop{.reason = StopReason::kBadFetch, .address = address}};
  }
  std::optional<Stop> Before(InstructionClass kind, const Instruction& instruction) override;
  std::optional<uint8_t> TakeReturn() override;
  bool Emulate(const Instruction& instruction) override {
    return !InUserMode() && state_.system.Emulate(instruction, engine_);
  }
  std::optional<Transfer> Undefined(const Instruction& instruction, uint32_t pc) override;
  bool TrapsFpu() const override {
    return engine_.target().has_fpu() && !state_.system.allows_fpu();
  }
  std::optional<Stop> Denied(const Instruction& instruction, uint32_t) override {
    if (!TrapsFpu() || !NeedsFpu(instruction)) return std::nullopt;
    return Stop{.reason = StopReason::kUndefined};
  }
  Transfer EnterFault(const Stop&, uint32_t pc) override {
    return Enter(kUndefinedInstruction, pc);
  }
  void AdoptModeForTasks() override {
    if (!InUserMode()) state_.task_mode = engine_.Get(UC_ARM_REG_CPSR) & kModeBits;
  }
  void ForgetMasks() override {}

  std::optional<uint32_t> Read(uint32_t address, unsigned size, uint64_t) override {
    if (state_.gic) return state_.gic->Read(address, size);
    if (address != CF_IRQ_TAKE) return std::nullopt;
    if (state_.lines == 0) return UINT32_MAX;
    const uint32_t line = std::countr_zero(state_.lines);
    state_.lines &= state_.lines - 1;
    return line;
  }
  bool Write(uint32_t address, unsigned size, uint32_t value, uint64_t) override {
    return state_.gic && state_.gic->Write(address, size, value);
  }

  bool OnWriteOf(Core core, uint32_t address, unsigned size, uint32_t value) override {
    return state_.gic && state_.gic->OnWriteOf(core, address, size, value);
  }

  uint64_t TimerDue() const override { return kNever; }
  void RunTimer(uint64_t) override {}

  bool ReadStatus(RegisterFile& file) override {
    file.values[kPsr] = engine_.Get(UC_ARM_REG_CPSR);
    file.live |= RegisterRange(kPsr, 1);
    return FpuEnabled();
  }
  bool InHandler() const override { return !IsThreadMode(engine_.Get(UC_ARM_REG_CPSR)); }
  bool Masked() override {
    return MasksIrq() || (state_.gic && state_.gic->Masks(IdOf(kFirstIrq)));
  }
  std::string_view FatalWrite() const override {
    return state_.gic && state_.gic->misused()
               ? "GICC_EOIR names another interrupt than the last that was acknowledged"
               : "";
  }

 private:
  struct State {
    SystemControl system;
    std::optional<Gic> gic{};
    uint32_t lines = 0;  // Those that are pending, without a GIC.
    uint32_t task_mode = kModeSystem;
  };
  struct Returning {
    uint32_t psr;
    uint8_t* slot;  // Where RFE reads it from. Null when it comes from SPSR.
  };

  static uint32_t IdOf(int exception) { return CF_GIC_FIRST_LINE + exception - kFirstIrq; }

  bool IsThreadMode(uint32_t cpsr) const {
    return (cpsr & kModeBits) == kModeUser || (cpsr & kModeBits) == state_.task_mode;
  }
  bool InUserMode() const { return (engine_.Get(UC_ARM_REG_CPSR) & kModeBits) == kModeUser; }
  bool MasksIrq() const { return (engine_.Get(UC_ARM_REG_CPSR) & kIrqMasked) != 0; }
  bool FpuEnabled() const {
    return engine_.target().has_fpu() && state_.system.allows_fpu() &&
           (engine_.Get(UC_ARM_REG_FPEXC) & kFpexcEnabled) != 0;
  }
  // The exception that the IRQ input stands for, or 0.
  int Signalled() const;
  uint8_t* RfeStatusSlot(const Instruction& instruction) const;

  Engine& engine_;
  Observer* const& observer_;
  MachineOptions options_;
  State state_;
  std::optional<Returning> returning_;
};

int Banked::Signalled() const {
  if (!state_.gic) return state_.lines != 0 ? kFirstIrq + std::countr_zero(state_.lines) : 0;
  const std::optional<uint32_t> id = state_.gic->Signalled();
  // The guest's own software interrupts count as the last line.
  return !id ? 0
             : kFirstIrq + static_cast<int>(std::min(*id - CF_GIC_FIRST_LINE, CF_IRQ_LINES - 1U));
}

Transfer Banked::Enter(int exception, uint32_t pc) {
  struct Entry {
    uint32_t mode;
    uint32_t vector;
    uint32_t link;
  };
  const uint32_t cpsr = engine_.Get(UC_ARM_REG_CPSR);
  Entry entry = {kModeIrq, 0x18, pc + 4};
  if (exception == kSvCall) entry = {kModeSupervisor, 0x08, pc};
  if (exception == kUndefinedInstruction)
    entry = {kModeUndefined, 0x04, pc + ((cpsr & kThumb) != 0 ? 2 : 4)};
  const bool in_task = IsThreadMode(cpsr) && !options_.scheduler.Holds(pc);
  observer_->OnException(exception, in_task ? Origin::kThread : Origin::kHandler);
  if (in_task) ScribbleBelow(engine_, engine_.Get(UC_ARM_REG_SP), options_);
  engine_.Set(UC_ARM_REG_CPSR,
              (cpsr & ~(kModeBits | kThumb | kPsrItBits)) | kIrqMasked | entry.mode);
  engine_.Set(UC_ARM_REG_SPSR, cpsr);
  engine_.Set(UC_ARM_REG_LR, entry.link);
  return {.pc = state_.system.Vector(entry.vector)};
}

// A kernel may leave the FPU off until a task uses it.
std::optional<Transfer> Banked::Undefined(const Instruction& instruction, uint32_t pc) {
  if (engine_.target().has_fpu() && !FpuEnabled() && NeedsFpu(instruction))
    return Enter(kUndefinedInstruction, pc);
  if (InUserMode() || Classify(instruction, engine_.target()) != InstructionClass::kSystemControl)
    return std::nullopt;
  SystemControl::EmulateUnknown(instruction, engine_);
  return Transfer{.pc = (pc + instruction.size) | (instruction.thumb ? 1 : 0)};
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
  Returning returning{0, RfeStatusSlot(instruction)};
  if (returning.slot != nullptr) {
    std::memcpy(&returning.psr, returning.slot, sizeof returning.psr);
    const uint32_t hidden = returning.psr & ~kPsrItBits;
    std::memcpy(returning.slot, &hidden, sizeof hidden);
  } else if (LacksSpsr(cpsr)) {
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
                                           Observer* const& observer, Core core) {
  return std::make_unique<Banked>(engine, options, observer, core);
}

}  // namespace ctxfuzz
