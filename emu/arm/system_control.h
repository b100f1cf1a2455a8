// Coprocessor 15 of a core with banked modes. The host keeps what privileged code writes there, so
// that it reads back and does nothing else: the MMU, the MPU, the caches and their maintenance are
// accepted and ignored. Only the vectors and the FPU's enable have an effect.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "arch/decode.h"
#include "emu/machine.h"
#include "emu/unicorn/engine/engine.h"

namespace ctxfuzz {

class SystemControl {
 public:
  SystemControl(uint32_t vectors, const std::optional<GicAddresses>& gic);

  // For MPIDR.
  void SetCore(Core core);

  // Does an MCR or MRC, or returns false to leave it to Unicorn.
  bool Emulate(const Instruction& instruction, Engine& engine);
  // One of a register that Unicorn's core lacks, which reads as 0.
  static void EmulateUnknown(const Instruction& instruction, Engine& engine);

  // With the Thumb bit.
  uint32_t Vector(uint32_t offset) const;
  bool allows_fpu() const { return allows_fpu_; }

 private:
  uint32_t vectors_;
  uint32_t control_ = 0;  // SCTLR.
  bool allows_fpu_ = true;
  std::map<uint32_t, uint32_t> written_;
};

}  // namespace ctxfuzz
