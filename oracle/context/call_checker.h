// The rule for calls: what a task holds in its callee-saved registers and on its stack is still
// there when the call returns.
#pragma once

#include <optional>

#include "oracle/context/events.h"
#include "oracle/failure.h"

namespace ctxfuzz {

class CallChecker {
 public:
  // `exempt` are registers that the build reserves.
  explicit CallChecker(RegisterMask exempt) : exempt_(exempt) {}

  std::optional<Failure> OnReturn(const ReturnEvent& event) const;

 private:
  RegisterMask exempt_;
};

}  // namespace ctxfuzz
