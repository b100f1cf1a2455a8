#include "fuzz/kernel/search/archive.h"

#include <algorithm>
#include <bit>
#include <bitset>
#include <functional>

namespace ctxfuzz {
namespace {

constexpr size_t kLongestKept = 160;
constexpr size_t kMostWaysInAState = 6;
constexpr int kPointsAfterFocus = 24;

// The one with the lowest score of `draws` that are drawn at random.
template <typename Draw, typename Score>
auto& BestOf(int draws, Draw draw, Score score) {
  auto* best = draw();
  while (--draws > 0) {
    if (auto* other = draw(); score(*other) < score(*best)) best = other;
  }
  return *best;
}

template <typename T>
auto AnyOf(std::vector<T>& all, Random& random) {
  return [&] { return &all[random.Below(all.size())]; };
}

// How many of the first steps keep to the core.
size_t CoreLength(const Sequence& sequence) {
  const auto is_core = [](const Action& action) {
    return OperationOf(action.code).family == ApiFamily::kCore;
  };
  return std::ranges::find_if_not(sequence.steps,
                                  [&](const Step& step) {
                                    return is_core(step.action) &&
                                           std::ranges::all_of(step.interrupts, is_core,
                                                               &Interrupt::action);
                                  }) -
         sequence.steps.begin();
}

}  // namespace

Sequence Archive::Entry::Take() {
  if (picks != UINT16_MAX) ++picks;
  return {{sequence->steps.begin(), sequence->steps.begin() + length}, sequence->clock};
}

Archive::News Archive::Add(const std::shared_ptr<const Sequence>& sequence) {
  News news;
  std::bitset<kLongestKept + 1> gaining;
  const size_t core_length = CoreLength(*sequence);
  const auto is_focus = [&](const Coverage::Pass& pass) {
    return std::ranges::count(focus_, pass.pc) != 0;
  };
  std::bitset<kLongestKept + 1> wanted;
  if (focus_.empty()) wanted.set();
  for (const Coverage::Pass& pass : coverage_.passes()) {
    if (pass.length <= kLongestKept && is_focus(pass)) wanted[pass.length] = true;
  }
  for (const Coverage::Gain& gain : coverage_.gains()) {
    if (gain.length > kLongestKept || !wanted[gain.length]) continue;
    const bool is_new = coverage_.IsNew(gain.feature);
    news.has_new_code |= is_new && coverage_.IsNewEdge(gain.feature);
    if (!coverage_.Keep(gain)) continue;
    Entry& entry = entries_[gain.feature];
    entry.sequence = sequence;
    entry.length = gain.length;
    // Where an interrupt landed says little about the state that the step met.
    if (Coverage::KindOf(gain.feature) != FeatureKind::kRace) gaining[gain.length] = true;
    const int shelf = gain.length <= core_length ? 1 : 0;
    if (is_new || (shelf == 1 && entry.shelves < 2)) {
      entry.shelves |= 1 << shelf;
      shelves_[shelf].families[Coverage::FamilyOf(gain.feature)].push_back(gain.feature);
    }
    if (!is_new) continue;
    ++news.features;
    if (Coverage::KindOf(gain.feature) != FeatureKind::kRace)
      news.length = std::max<size_t>(news.length, gain.length);
  }
  int near_focus = 0;
  for (const Coverage::Pass& pass : coverage_.passes()) {
    near_focus = focus_.empty() || is_focus(pass) ? kPointsAfterFocus : near_focus - 1;
    if (near_focus > 0 && pass.length != 0 && pass.length <= kLongestKept && wanted[pass.length] &&
        !sequence->steps[pass.length - 1].is_loop())
      AddPass(shelves_[pass.length <= core_length ? 1 : 0], sequence, pass, gaining[pass.length]);
  }
  return news;
}

void Archive::AddPass(Shelf& shelf, const std::shared_ptr<const Sequence>& sequence,
                      const Coverage::Pass& pass, bool gains) {
  const auto [at, is_new] = shelf.point_at.try_emplace(pass.pc, shelf.points.size());
  if (is_new) shelf.points.push_back({pass.pc});
  Point& point = shelf.points[at->second];
  ++point.seen;
  std::vector<Entry>& entries = point.In(pass.state).entries;
  Entry entry = {sequence, pass.length, 0, pass.interrupts};
  if (entries.size() < kMostWaysInAState) return entries.push_back(std::move(entry));
  Entry& old = entries[random_.Below(entries.size())];
  if (entry.length + (gains ? 0 : 4) <= old.length + 2 * old.picks) old = std::move(entry);
}

Archive::Ways& Archive::Point::In(Coverage::Feature state) {
  const auto place = std::ranges::lower_bound(ways, state, {}, &Ways::state);
  return place != ways.end() && place->state == state ? *place : *ways.insert(place, {state});
}

void Archive::AddShorter(const Race& race) {
  Shelf& shelf = shelves_[race.core ? 1 : 0];
  std::vector<Entry>& entries = shelf.points[shelf.point_at[race.pc]].In(race.state).entries;
  *std::ranges::max_element(entries, {}, &Entry::length) = {
      std::make_shared<const Sequence>(race.sequence),
      static_cast<uint16_t>(race.sequence.steps.size()), 0,
      static_cast<uint8_t>(race.sequence.steps.back().interrupts.size())};
}

std::optional<Archive::Rare> Archive::PickRare(bool core) {
  if (shelves_[core ? 1 : 0].families[Coverage::kEdgeFamily].empty()) core = !core;
  auto& families = shelves_[core ? 1 : 0].families;
  const uint32_t choice = random_.Below(100);
  size_t family = choice < 30   ? Coverage::kEdgeFamily
                  : choice < 40 ? Coverage::kRaceFamily
                  : choice < 55 ? Coverage::kExtremesFamily
                                : random_.Below(Coverage::kStateFamilies);
  if (families[family].empty()) family = Coverage::kEdgeFamily;
  if (families[family].empty()) return std::nullopt;
  const auto score = [&](Coverage::Feature feature) {
    return coverage_.hits(feature) + 8 * entries_[feature].picks;
  };
  const Coverage::Feature feature =
      BestOf(random_.Pick(std::array{2, 6, 24}), AnyOf(families[family], random_), score);
  return Rare{entries_[feature].Take(), feature};
}

std::optional<Archive::Race> Archive::PickRace(bool core, std::span<const uint32_t> preferred) {
  if (shelves_[core ? 1 : 0].points.empty()) core = !core;
  std::vector<Point>& points = shelves_[core ? 1 : 0].points;
  const auto& point_at = shelves_[core ? 1 : 0].point_at;
  if (points.empty()) return std::nullopt;
  const auto draw = [&] {
    const auto at = preferred.empty() ? point_at.end() : point_at.find(random_.Pick(preferred));
    return &points[at != point_at.end() ? at->second : random_.Below(points.size())];
  };
  Point& point = BestOf(4, draw, [](const Point& one) {
    const uint64_t commonness = std::bit_width(one.seen) + 1;
    return one.picks * commonness * commonness;
  });
  ++point.picks;
  // A state that takes many steps to reach costs more, and is seldom needed.
  Ways& ways =
      BestOf(random_.Pick(std::array{2, 6}), AnyOf(point.ways, random_), [](const Ways& one) {
        const uint64_t length = std::ranges::min_element(one.entries, {}, &Entry::length)->length;
        return (one.picks + 1) * (length + 1) * (length + 1);
      });
  ++ways.picks;
  Entry& entry = BestOf(2, AnyOf(ways.entries, random_),
                        [](const Entry& one) { return one.length + 2 * one.picks; });
  Race race = {entry.Take(), point.pc, ways.state, point.picks == 1, core};
  auto& interrupts = race.sequence.steps.back().interrupts;
  const auto last = std::stable_partition(interrupts.begin(), interrupts.end(),
                                          std::mem_fn(&Interrupt::operator bool));
  std::fill(std::min(last, interrupts.begin() + entry.interrupts), interrupts.end(), Interrupt{});
  return race;
}

}  // namespace ctxfuzz
