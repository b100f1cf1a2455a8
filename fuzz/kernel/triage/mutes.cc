#include "fuzz/kernel/triage/mutes.h"

#include <algorithm>

#include "fuzz/kernel/triage/shrink.h"

namespace ctxfuzz {

std::optional<size_t> Mutes::Match(const Sequence& failing) {
  if (signatures_.empty()) return std::nullopt;
  if (!triage_) {
    Result<Triage> triage = Triage::Open(build_);
    if (!triage.ok()) return std::nullopt;
    triage_.emplace(*std::move(triage));
  }
  const std::optional<Failure> failure = triage_->Judge(failing);
  if (!failure) return std::nullopt;
  // Equal values can hide some of a fault's registers, but never add one.
  for (const Known& known : known_) {
    if (known.failure.kind == failure->kind && known.failure.rule == failure->rule &&
        (failure->registers & ~known.failure.registers) == 0) {
      return known.place;
    }
  }
  const Failure shrunk =
      failure->registers == 0 ? *failure : Shrink(*triage_, {failing, *failure}).failure;
  const auto muted = std::ranges::find(signatures_, SignatureOf(kernel_, shrunk));
  if (muted == signatures_.end()) return std::nullopt;
  known_.push_back({shrunk, static_cast<size_t>(muted - signatures_.begin())});
  return known_.back().place;
}

}  // namespace ctxfuzz
