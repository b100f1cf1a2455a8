#include "fuzz/sequences/mutes.h"

#include <algorithm>

namespace ctxfuzz {

std::optional<size_t> Mutes::Match(const Sequence& failing) {
  if (signatures_.empty()) return std::nullopt;
  if (!examiner_) {
    Result<Examiner> examiner = Examiner::Open(build_);
    if (!examiner.ok()) return std::nullopt;
    examiner_.emplace(*std::move(examiner));
  }
  const std::optional<Failure> failure = examiner_->Judge(failing);
  if (!failure) return std::nullopt;
  // Equal values can hide some of a fault's registers, but never add one.
  for (const Known& known : known_) {
    if (known.failure.kind == failure->kind && known.failure.rule == failure->rule &&
        (failure->registers & ~known.failure.registers) == 0) {
      return known.place;
    }
  }
  const Failure shrunk =
      failure->registers == 0 ? *failure : examiner_->Shrink({failing, *failure}).failure;
  const auto muted = std::ranges::find(signatures_, SignatureOf(subject_, shrunk));
  if (muted == signatures_.end()) return std::nullopt;
  known_.push_back({shrunk, static_cast<size_t>(muted - signatures_.begin())});
  return known_.back().place;
}

}  // namespace ctxfuzz
