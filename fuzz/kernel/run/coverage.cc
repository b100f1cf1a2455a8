#include "fuzz/kernel/run/coverage.h"

#include <algorithm>

namespace ctxfuzz {
namespace {

// The small counts are apart, since they tell a list's second entry from its third.
constexpr auto kBuckets = [] {
  std::array<uint8_t, 256> buckets{};
  for (int count = 1; count < 256; ++count) {
    buckets[count] = count <= 5 ? count - 1 : count < 9 ? 5 : count < 32 ? 6 : 7;
  }
  return buckets;
}();

}  // namespace

void Coverage::BeginRun() {
  Disregard();
  EndStep();
  gains_.clear();
  passes_.clear();
}

void Coverage::EndStep() {
  const uint32_t size = std::min<uint32_t>(edges_.taken_count, edges_.taken.size());
  for (uint32_t i = 0; i < size; ++i) {
    const uint16_t edge = edges_.taken[i];
    Note(8 * edge + kBuckets[std::exchange(edges_.counts[edge], 0)]);
  }
  if (size == edges_.taken.size()) edges_.counts = {};
  edges_.taken_count = 0;
}

bool Coverage::IsNewEdge(Feature feature) const {
  if (KindOf(feature) != FeatureKind::kEdge) return false;
  const auto first = records_.begin() + feature / 8 * 8;
  return std::all_of(first, first + 8,
                     [](const Record& record) { return record.shortest == kNeverKept; });
}

bool Coverage::Keep(const Gain& gain) {
  uint16_t& shortest = records_[gain.feature].shortest;
  if (gain.cost >= shortest) return false;
  shortest = gain.cost;
  return true;
}

uint32_t Coverage::KeepAll() {
  uint32_t added = 0;
  for (const Gain& gain : gains_) {
    added += IsNew(gain.feature) && KindOf(gain.feature) != FeatureKind::kRace;
    Keep(gain);
  }
  return added;
}

}  // namespace ctxfuzz
