// Which search runs next. No clock and no I/O: the caller says what time it is.
//
// Each search has a share of the time: its weight, times up to five while it still gains coverage
// or findings. The one that is furthest behind its share goes next.
//
// A job is a search and a round, and its seed depends on those and the campaign's seed alone. Each
// such pair belongs to exactly one shard.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "fuzz/campaign/config.h"

namespace ctxfuzz {

struct Shard {
  uint64_t number = 1;  // From 1.
  uint64_t count = 1;

  // Whether it has the first round of the search at this index.
  bool Starts(size_t search) const { return search % count == number - 1; }
  std::string name() const { return fmt::format("{}/{}", number, count); }
};

Result<Shard> ParseShard(std::string_view text);

struct Turn {
  size_t search;
  uint64_t round;
  uint32_t seed;
  Seconds budget;
};

struct PlanOptions {
  Seconds time;
  Seconds slice;
  int workers = 1;
  uint64_t seed = 0;
  Shard shard;
  bool one_round = false;  // Each search gets one job in the whole campaign, whatever the time.
  // By search, how many combinations of macros its pass has. Where this has none, it is 1. The
  // search gets that many jobs in place of one, and shorter ones, so that a night has room for all.
  std::vector<uint64_t> combinations;
};

class Plan {
 public:
  Plan(const std::vector<SearchConfig>& searches, const PlanOptions& options);

  // Each search gets a first turn even when the time is over. Empty while all are paused after a
  // failure.
  std::optional<Turn> Next(Seconds now);
  // Whether `Next` will never give another.
  bool Finished(Seconds now) const;

  // `gain` is from 0, for nothing new, to 1.
  void Succeeded(const Turn& turn, Seconds taken, double gain);
  // The job's combination of macros does not build, which says nothing of the others.
  void Skipped(const Turn& turn);
  // The search pauses, twice as long after each failure in a row. One that fails three times and
  // has never worked is given up.
  void Failed(const Turn& turn, Seconds now);

  // Whether nine in ten of the searches were given up.
  bool Broken() const;

 private:
  struct State {
    uint64_t key;  // Of its name, so that adding a search leaves the others' seeds alone.
    int weight;
    uint64_t next_round;
    uint64_t combinations;
    Seconds slice;
    double used = 0;  // Seconds, divided by its share at the time.
    double interest = 1;
    uint64_t turns = 0;
    uint64_t successes = 0;
    uint64_t skips = 0;
    int failures_in_a_row = 0;
    Seconds rests_until{0};

    double share() const;
    bool given_up() const;
  };

  bool Wanted(const State& state, Seconds now) const;

  PlanOptions options_;
  std::vector<State> states_;
};

}  // namespace ctxfuzz
