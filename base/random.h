// Random numbers that depend on the seed alone. The standard distributions differ between
// libraries, which would break `--seed`.
#pragma once

#include <cstdint>
#include <iterator>
#include <utility>

namespace ctxfuzz {

// SplitMix64.
class Random {
 public:
  // Different streams of one seed are unrelated.
  explicit Random(uint64_t seed, uint64_t stream = 0) : state_(Mix(Mix(seed) + stream)) {}

  uint64_t Next() { return Mix(state_ += 0x9e3779b97f4a7c15); }
  uint32_t Word() { return static_cast<uint32_t>(Next()); }
  // From 0 to `limit` - 1.
  uint32_t Below(uint64_t limit) { return static_cast<uint32_t>(Next() % limit); }
  // Both ends are included.
  int Between(int low, int high) { return low + static_cast<int>(Below(high - low + 1)); }
  bool Percent(int chance) { return Between(0, 99) < chance; }

  template <typename Range>
  const auto& Pick(const Range& range) {
    return std::data(range)[Below(std::size(range))];
  }

  template <typename Range>
  void Shuffle(Range& range) {
    for (size_t i = std::size(range); i > 1; --i) std::swap(range[i - 1], range[Below(i)]);
  }

 private:
  static uint64_t Mix(uint64_t z) {
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }

  uint64_t state_;
};

}  // namespace ctxfuzz
