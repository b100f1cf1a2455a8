// The shortest sequence that reaches each feature, and a few that pass each race point. The search
// goes back to those that it has seen least.
//
// Sequences that keep to the core of the API are kept apart from the others. The other families
// have several times its features and race points, and would leave little time for the scheduler
// itself.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "base/random.h"
#include "fuzz/kernel/input/sequence.h"
#include "fuzz/kernel/run/coverage.h"

namespace ctxfuzz {

class Archive {
 public:
  struct News {
    uint32_t features = 0;
    // The steps that they take. Where interrupts landed does not count, since that changes with
    // each build.
    size_t length = 0;
    bool has_new_code = false;
  };

  // The last step has the feature.
  struct Rare {
    Sequence sequence;
    Coverage::Feature feature;
  };

  // The last step passes `pc` after all its interrupts.
  struct Race {
    Sequence sequence;
    uint32_t pc;
    Coverage::Feature state;  // In which it does.
    bool is_first;            // At this point.
    bool core;
  };

  Archive(Coverage& coverage, Random& random) : coverage_(coverage), random_(random) {}

  // From now on it keeps only the steps that pass one of these race points, and the points that
  // they pass soon after.
  void FocusOn(std::vector<uint32_t> points) { focus_ = std::move(points); }

  // `sequence` is that of the coverage's last run.
  News Add(const std::shared_ptr<const Sequence>& sequence);

  // A shorter way to a race point that was picked.
  void AddShorter(const Race& race);

  // Each gives one that keeps to the `core`, or one that does not, unless there is no such one.
  std::optional<Rare> PickRare(bool core);
  // At one of the `preferred` points, if there are any.
  std::optional<Race> PickRace(bool core, std::span<const uint32_t> preferred);

 private:
  struct Entry {
    std::shared_ptr<const Sequence> sequence;
    uint16_t length = 0;
    uint16_t picks = 0;
    uint8_t interrupts = 0;  // Of the last step, ahead of a race point.
    uint8_t shelves = 0;     // A bit for each that lists its feature.

    Sequence Take();
  };
  // The ways to a race point in one state.
  struct Ways {
    Coverage::Feature state;
    uint32_t picks = 0;
    std::vector<Entry> entries{};
  };
  struct Point {
    uint32_t pc;
    uint32_t seen = 0;
    uint32_t picks = 0;
    std::vector<Ways> ways{};

    Ways& In(Coverage::Feature state);
  };

  struct Shelf {
    std::array<std::vector<Coverage::Feature>, Coverage::kFamilies> families;
    std::vector<Point> points;
    std::unordered_map<uint32_t, size_t> point_at;
  };

  void AddPass(Shelf& shelf, const std::shared_ptr<const Sequence>& sequence,
               const Coverage::Pass& pass, bool gains);

  Coverage& coverage_;
  Random& random_;
  std::unordered_map<Coverage::Feature, Entry> entries_;
  std::vector<uint32_t> focus_;
  std::array<Shelf, 2> shelves_;  // By whether they keep to the core.
};

}  // namespace ctxfuzz
