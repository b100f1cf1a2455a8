// What became of one finding over the nights.
#pragma once

#include <cstdint>
#include <map>
#include <string_view>

namespace ctxfuzz {

// In the order in which reports list them.
enum class Standing : uint8_t { kNew, kBackAgain, kStillThere, kFixed };

// As in JSON: "new", "back-again", "still-there", "fixed".
std::string_view StandingName(Standing standing);

// For each night that has any evidence, by its number: whether something showed the fault.
using Evidence = std::map<size_t, bool>;

// A night with no evidence changes nothing: what was not shown to be fixed is still there.
// `evidence` must start at or before `night`.
Standing StandingOn(const Evidence& evidence, size_t night);

}  // namespace ctxfuzz
