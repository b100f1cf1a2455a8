// Sets of the known bugs that a policy waives. known_bugs.h lists them, for the rules.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace ctxfuzz {

enum class KnownBug : uint8_t;

using KnownBugSet = uint64_t;
inline constexpr int kKnownBugLimit = 64;
constexpr KnownBugSet Bit(KnownBug bug) { return KnownBugSet{1} << static_cast<int>(bug); }

std::vector<std::string> KnownBugNames(KnownBugSet bugs);

}  // namespace ctxfuzz
