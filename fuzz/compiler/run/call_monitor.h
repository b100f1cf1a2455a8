// Connects oracle/programs/call_checker.h to an image and the emulator that runs it.
#pragma once

#include <cstdint>
#include <optional>

#include "emu/debug/image.h"
#include "emu/machine.h"
#include "oracle/programs/call_checker.h"

namespace ctxfuzz::programs {

class CallMonitor final : private CallChecker::Core {
 public:
  CallMonitor(const Target& target, const Image& image, const Machine& machine,
              const CallRules& rules);

  // Before each instruction.
  std::optional<Violation> Step(uint32_t pc, uint32_t sp) { return checker_.Step(*this, pc, sp); }
  void Reset() { checker_.Reset(); }

 private:
  uint32_t LinkRegister() const override { return machine_.Get(kLr); }
  PreservedValues Preserved() const override;
  bool InOneFunction(uint32_t a, uint32_t b) const override {
    return image_.FunctionAt(a) == image_.FunctionAt(b);
  }

  const Image& image_;
  const Machine& machine_;
  bool has_fpu_;
  CallChecker checker_;
};

}  // namespace ctxfuzz::programs
