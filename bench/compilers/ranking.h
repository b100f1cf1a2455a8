// Which build to choose: the fastest, the smallest, and the best compromise.
#pragma once

#include <cstddef>
#include <vector>

#include "bench/compilers/results.h"

namespace ctxfuzz::bench {

struct Ranked {
  const Entry* entry;
  size_t number;  // Its place among the entries, from 1.
  double bytes;
  double size;          // Against the smallest, which has 1.
  double cost;          // Against the fastest, which has 1: the geometric mean over the scenarios.
  bool beaten = false;  // Another is better in one of the two, and no worse in the other.

  // One percent of size counts as much as one percent of time.
  double product() const { return size * cost; }
};

// The entries that have a size and `metric`, the best compromise first.
std::vector<Ranked> Rank(const std::vector<const Entry*>& entries, std::string_view metric);

}  // namespace ctxfuzz::bench
