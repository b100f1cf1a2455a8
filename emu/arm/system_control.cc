#include "emu/arm/system_control.h"

namespace ctxfuzz {
namespace {

// The fields of an MCR or MRC that name its register.
constexpr uint32_t Cp15(uint32_t opc1, uint32_t crn, uint32_t crm, uint32_t opc2) {
  return opc1 << 21 | crn << 16 | opc2 << 5 | crm;
}

constexpr uint32_t kCp15Name = Cp15(7, 15, 15, 7);
constexpr uint32_t kCp15Mpidr = Cp15(0, 0, 0, 5);
constexpr uint32_t kCp15Sctlr = Cp15(0, 1, 0, 0);
constexpr uint32_t kCp15Cpacr = Cp15(0, 1, 0, 2);
constexpr uint32_t kCp15Wait = Cp15(0, 7, 0, 4);
constexpr uint32_t kCp15Vbar = Cp15(0, 12, 0, 0);
constexpr uint32_t kCp15PeripheralBase = Cp15(4, 15, 0, 0);
constexpr uint32_t kCp15ThreadIds = 13;  // By CRn.

constexpr uint32_t kSctlrHighVectors = 1 << 13;
constexpr uint32_t kSctlrThumbExceptions = 1 << 30;

bool IsMrc(const Instruction& instruction) { return (instruction.bits >> 20 & 1) != 0; }
int OperandOf(const Instruction& instruction) {
  return static_cast<int>(instruction.bits >> 12) & 0xf;
}

}  // namespace

SystemControl::SystemControl(uint32_t vectors, const std::optional<GicAddresses>& gic)
    : vectors_(vectors) {
  // A Cortex-A MPCore has its distributor 4 KB above this.
  if (gic) written_[kCp15PeripheralBase] = gic->distributor - 0x1000;
}

void SystemControl::SetCore(Core core) { written_[kCp15Mpidr] = 1U << 31 | Index(core); }

bool SystemControl::Emulate(const Instruction& instruction, Engine& engine) {
  const uint32_t name = instruction.bits & kCp15Name;
  if (name == kCp15Wait || (name >> 16 & 0xf) == kCp15ThreadIds || OperandOf(instruction) == kPc)
    return false;
  const int operand = UnicornCoreRegister(OperandOf(instruction));
  if (IsMrc(instruction)) {
    const auto known = written_.find(name);
    if (known != written_.end()) engine.Set(operand, known->second);
    return known != written_.end();
  }
  const uint32_t value = engine.Get(operand);
  if (name == kCp15Cpacr) allows_fpu_ = (value >> 20 & 3) != 0;
  if (name == kCp15Sctlr) control_ = value;
  if (name == kCp15Vbar) vectors_ = value & ~0x1fU;
  written_[name] = value;
  return name != kCp15Cpacr;
}

void SystemControl::EmulateUnknown(const Instruction& instruction, Engine& engine) {
  if (IsMrc(instruction) && OperandOf(instruction) != kPc)
    engine.Set(UnicornCoreRegister(OperandOf(instruction)), 0);
}

uint32_t SystemControl::Vector(uint32_t offset) const {
  return ((control_ & kSctlrHighVectors) != 0 ? 0xffff0000 : vectors_) + offset +
         ((control_ & kSctlrThumbExceptions) != 0 ? 1 : 0);
}

}  // namespace ctxfuzz
