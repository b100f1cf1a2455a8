// Finds where code masks interrupts, be it inline or by calling a function. No name is looked at.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "fuzz/kernel/sensitivity/control_flow.h"

namespace ctxfuzz {

class CriticalSections {
 public:
  // All the functions of an image, which must outlive it.
  explicit CriticalSections(const std::vector<ControlFlow>& functions);

  // For each critical section of `flow`, the instructions to drop so that it is none. Inline, that
  // is the one that masks. A call may count how deep it is nested, so those that end the section go
  // too, along with any other section that they end.
  std::vector<std::set<size_t>> Find(const ControlFlow& flow);

 private:
  enum class Effect : uint8_t { kNone, kMasks, kUnmasks };

  Effect EffectOf(const ControlFlow& flow, size_t place);
  Effect EffectOfCall(uint32_t address);
  std::set<size_t> EndsOf(const ControlFlow& flow, size_t start);

  std::map<uint32_t, const ControlFlow*> functions_;
  std::map<uint32_t, Effect> effects_;
};

}  // namespace ctxfuzz
