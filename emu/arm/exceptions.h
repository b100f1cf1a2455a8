// Unicorn takes no exceptions itself, so the host does. One model for each profile moves the core
// in and out of handlers. The machine decides when, and performs the jumps that a model asks for.
#pragma once

#include <any>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>

#include "arch/decode.h"
#include "emu/machine.h"
#include "emu/unicorn/engine/engine.h"

namespace ctxfuzz {

// Where the core goes next, unless it faulted.
struct Transfer {
  uint32_t pc = 0;  // With the Thumb bit.
  uint8_t it_state = 0;
  bool returned = false;  // To interrupted code, rather than into a handler.
  std::optional<Stop> fault{};
};

class ExceptionModel {
 public:
  virtual ~ExceptionModel() = default;

  virtual std::any Save() const = 0;
  virtual void Restore(const std::any& saved) = 0;

  virtual void Pend(int exception) = 0;
  virtual bool AnyPending() const = 0;
  virtual bool SwitchPending() const { return false; }
  virtual bool SysTickEnabled() const { return false; }
  // The exception to take before the next instruction, or 0.
  virtual int Preempting() = 0;
  virtual bool CanTake(int exception) = 0;
  // Whether WFI would fall through.
  virtual bool WouldWake() = 0;

  // Enters `exception`, which comes back to `pc` and the core's present IT state.
  virtual Transfer Enter(int exception, uint32_t pc) = 0;

  // On a Cortex-M, the core has branched to `exc_return`.
  virtual Transfer Return(uint32_t exc_return) = 0;

  // Called before an instruction that is not plain.
  virtual std::optional<Stop> Before(InstructionClass kind, const Instruction& instruction) = 0;

  // With banked modes the core returns by itself. `Before` hides the IT state that it returns to,
  // since Unicorn could not stop there. If the last instruction was a return, this gives it.
  virtual std::optional<uint8_t> TakeReturn() = 0;

  // With banked modes: does an MCR or MRC in Unicorn's place. Returns false to leave it to Unicorn.
  virtual bool Emulate(const Instruction& /*instruction*/) { return false; }
  // Unicorn does not know the instruction at `pc`. Empty if that ends the run.
  virtual std::optional<Transfer> Undefined(const Instruction& /*instruction*/, uint32_t /*pc*/) {
    return std::nullopt;
  }
  virtual void AdoptModeForTasks() {}
  // Whether CPACR has the FPU off, which Unicorn ignores. `Denied` then gives an FP instruction's
  // fault.
  virtual bool TrapsFpu() const { return false; }

  // On a Cortex-M: whether the MPU is on, and whether it could deny anything to the present code.
  virtual bool HasMpuOn() const { return false; }
  virtual bool Restricted() { return false; }
  // While it could: the fault of the instruction at `pc`, and the way into its handler.
  virtual std::optional<Stop> Denied(const Instruction& /*instruction*/, uint32_t /*pc*/) {
    return std::nullopt;
  }
  virtual Transfer EnterFault(const Stop& fault, uint32_t /*pc*/) { return {.fault = fault}; }
  // As Machine has them.
  virtual bool Privileged() const { return true; }
  virtual void SetPrivileged(bool /*on*/) {}
  virtual uint32_t StackLimit() const { return 0; }
  virtual const Permissions* UnprivilegedPermissions() { return nullptr; }
  virtual void Route(int /*exception*/, uint32_t /*handler*/) {}
  virtual void HurrySysTick(bool /*on*/, uint64_t /*now*/) {}

  // In blocks, the machine does not see the instructions that change masks.
  virtual void ForgetMasks() = 0;

  // Empty, or false, where the model has no device.
  virtual std::optional<uint32_t> Read(uint32_t address, unsigned size, uint64_t now) = 0;
  virtual bool Write(uint32_t address, unsigned size, uint32_t value, uint64_t now) = 0;

  // Another core has written to a device of its own. Returns whether that interrupts this one.
  virtual bool OnWriteOf(Core /*core*/, uint32_t /*address*/, unsigned /*size*/,
                         uint32_t /*value*/) {
    return false;
  }

  // When a timer of the model fires next. Call `RunTimer` then.
  virtual uint64_t TimerDue() const = 0;
  virtual void RunTimer(uint64_t now) = 0;

  // Fills in psr, the masks and control. Returns whether the FP registers hold state.
  virtual bool ReadStatus(RegisterFile& file) = 0;
  virtual bool InHandler() const = 0;
  virtual bool Masked() = 0;
  // Why the last write to a device ends the run. Empty if it does not.
  virtual std::string_view FatalWrite() const = 0;
};

// `observer` is the machine's own pointer, which changes from run to run.
std::unique_ptr<ExceptionModel> MakeCortexM(Engine& engine, const MachineOptions& options,
                                            Observer* const& observer);
std::unique_ptr<ExceptionModel> MakeBanked(Engine& engine, const MachineOptions& options,
                                           Observer* const& observer, Core core);

// Overwrites the stack below `sp`, as a handler would be free to.
inline void ScribbleBelow(Engine& engine, uint32_t sp, const MachineOptions& options) {
  if (!options.hostile_entry || !options.scribbled.Holds(sp - 1)) return;
  if (uint8_t* below = engine.Ram(sp - kScribbleBytes, kScribbleBytes)) {
    std::memset(below, kScribbleByte, kScribbleBytes);
  }
}

}  // namespace ctxfuzz
