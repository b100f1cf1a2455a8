#include "oracle/campaign/finding_status.h"

#include <iterator>

namespace ctxfuzz {

std::string_view FindingStatusName(FindingStatus status) {
  constexpr std::string_view kNames[] = {"new", "back-again", "still-there", "fixed"};
  return kNames[static_cast<size_t>(status)];
}

FindingStatus StatusOnNight(const FindingHistory& history, size_t night) {
  const auto latest = std::prev(history.upper_bound(night));
  if (!latest->second) return FindingStatus::kFixed;
  if (latest->first != night) return FindingStatus::kStillThere;
  if (latest == history.begin()) return FindingStatus::kNew;
  return std::prev(latest)->second ? FindingStatus::kStillThere : FindingStatus::kBackAgain;
}

std::optional<bool> ReplayShowsFault(Verdict verdict, bool skipped_a_build) {
  if (verdict == Verdict::kFindings) return true;
  if (verdict == Verdict::kClean && !skipped_a_build) return false;
  return std::nullopt;
}

}  // namespace ctxfuzz
