// Tells the failures of known findings, as --mute names them, from new ones.
#pragma once

#include <optional>
#include <vector>

#include "fuzz/sequences/examiner.h"

namespace ctxfuzz {

inline constexpr size_t kMaxMuted = 4096;

class Mutes {
 public:
  // All three must outlive it.
  Mutes(const Subject& subject, const SubjectBuild& build, const Words& signatures)
      : subject_(subject), build_(build), signatures_(signatures) {}

  // The place among the signatures of the one that `failing` has, if it has one.
  std::optional<size_t> Match(const Sequence& failing);

 private:
  struct Known {
    Failure failure;
    size_t place;
  };

  const Subject& subject_;
  const SubjectBuild& build_;
  const Words& signatures_;
  std::optional<Examiner> examiner_;
  std::vector<Known> known_;
};

}  // namespace ctxfuzz
