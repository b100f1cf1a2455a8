// Whether a campaign's finding is new, still there, fixed or back again, and whether it is open.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>

#include "oracle/ledger.h"

namespace ctxfuzz {

// In the order in which reports list them.
enum class FindingStatus : uint8_t { kNew, kBackAgain, kStillThere, kFixed };

// As in JSON: "new", "back-again", "still-there", "fixed".
std::string_view FindingStatusName(FindingStatus status);

// By the number of the night: true if a search or a replay showed the fault, and false if a replay
// found it gone and no search showed it. Nights with neither are left out.
using FindingHistory = std::map<size_t, bool>;

// A night that `history` lacks changes nothing: what was not shown to be fixed is still there.
// `history` must start at or before `night`.
FindingStatus StatusOnNight(const FindingHistory& history, size_t night);

// An open finding makes the night's verdict `findings`.
inline bool IsOpen(FindingStatus status, bool muted) {
  return status != FindingStatus::kFixed && !muted;
}

// Whether a replay shows that the fault is there, or nothing if it cannot tell. A fault is gone
// only if it is gone from each build that showed it.
std::optional<bool> ReplayShowsFault(Verdict verdict, bool skipped_a_build);

}  // namespace ctxfuzz
