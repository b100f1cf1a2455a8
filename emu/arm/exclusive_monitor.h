// A core's local exclusive monitor. Unicorn's STREX compares values, which no hardware does, so the
// host decides each one and corrects what Unicorn made of it.
//
// LDREX opens it for a store, and STREX and CLREX close it. The architecture lets it ignore the
// address and all plain stores, and this one does: code that is right under that is right on any
// core. With several cores it is global too: another core's store to the doubleword closes it.
#pragma once

#include <cstdint>

#include "arch/decode.h"
#include "emu/unicorn/engine/engine.h"

namespace ctxfuzz {

class ExclusiveMonitor {
 public:
  // Before an LDREX, STREX or CLREX that will run.
  void Before(InstructionClass kind, const Instruction& instruction, const Engine& engine);
  void Clear() { exclusive_ = false; }
  bool open() const { return exclusive_; }
  // Before any instruction of another core's, at `pc`.
  void BeforeOther(const Instruction& instruction, uint32_t pc, const Engine& engine);
  // Before an LDREX that will run, if there are other cores.
  void Reserve(const Instruction& instruction, const Engine& engine);

  // Whether `After` must be called before the next instruction.
  bool stored() const { return size_ != 0; }
  void After(Engine& engine);

 private:
  bool exclusive_ = false;
  uint32_t reserved_ = 0;
  // What the last STREX has to leave behind.
  bool failed_ = false;
  uint8_t size_ = 0;
  uint8_t status_register_ = 0;
  uint32_t address_ = 0;
  uint64_t memory_ = 0;
};

}  // namespace ctxfuzz
