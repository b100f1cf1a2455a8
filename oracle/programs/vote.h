// Which builds of one program are wrong, judged by what each of them did.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace ctxfuzz {

// How often each byte of a volatile scalar was read and written.
struct AccessCounts {
  std::vector<uint64_t> reads;
  std::vector<uint64_t> writes;

  bool operator==(const AccessCounts&) const = default;
};

using VolatileCounts = std::map<std::string, AccessCounts>;

// The first variable that both know and count differently. One that a build has dropped or cannot
// locate proves nothing.
std::optional<std::string> FirstDifference(const VolatileCounts& a, const VolatileCounts& b);

struct Ballot {
  int family = 0;  // Compilers of one family share their bugs, and so count as one opinion.
  bool optimised = true;
  bool passed = false;  // It exited with status 0, and broke no rule on the way.
  std::string answer;   // What it printed.
  VolatileCounts volatiles;
  bool reference = false;  // From a compiler that is proved correct.
};

struct Decision {
  // A ballot that is taken to be right. Without one nobody is blamed, and `doubt` says why.
  std::optional<size_t> right;
  std::vector<size_t> wrong;
  std::string doubt;
};

// A build that fails the program's own check is wrong if another passes, unless unoptimised builds
// of two families fail too: that points at the program. Among those that pass, the answer wins
// that more families give than any other; or, with one family, that of most builds if an
// unoptimised one is among them. The answer of a reference wins against any number of others, and
// where a reference fails, the program is taken to be at fault.
Decision Vote(const std::vector<Ballot>& ballots);

}  // namespace ctxfuzz
