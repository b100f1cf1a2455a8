// Tells the failures of known findings, as --mute names them, from new ones.
#pragma once

#include <optional>
#include <vector>

#include "fuzz/kernel/triage/triage.h"

namespace ctxfuzz {

inline constexpr size_t kMaxMuted = 4096;

class Mutes {
 public:
  // All three must outlive it.
  Mutes(const KernelUnderTest& kernel, const KernelBuild& build, const Words& signatures)
      : kernel_(kernel), build_(build), signatures_(signatures) {}

  // The place among the signatures of the one that `failing` has, if it has one.
  std::optional<size_t> Match(const Sequence& failing);

 private:
  struct Known {
    Failure failure;
    size_t place;
  };

  const KernelUnderTest& kernel_;
  const KernelBuild& build_;
  const Words& signatures_;
  std::optional<Triage> triage_;
  std::vector<Known> known_;
};

}  // namespace ctxfuzz
