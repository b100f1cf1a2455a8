#include "reports/campaign/history.h"

#include <iterator>

namespace ctxfuzz {

std::string_view StandingName(Standing standing) {
  constexpr std::string_view kNames[] = {"new", "back-again", "still-there", "fixed"};
  return kNames[static_cast<size_t>(standing)];
}

Standing StandingOn(const Evidence& evidence, size_t night) {
  const auto latest = std::prev(evidence.upper_bound(night));
  if (!latest->second) return Standing::kFixed;
  if (latest->first != night) return Standing::kStillThere;
  if (latest == evidence.begin()) return Standing::kNew;
  return std::prev(latest)->second ? Standing::kStillThere : Standing::kBackAgain;
}

}  // namespace ctxfuzz
