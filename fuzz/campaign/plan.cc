#include "fuzz/campaign/plan.h"

#include <algorithm>
#include <charconv>

#include "base/hash.h"
#include "base/random.h"

namespace ctxfuzz {
namespace {

// Slurm allows 1,000 by default.
constexpr uint64_t kMaxShards = 10'000;
constexpr int kAttempts = 3;
// A job that is shorter than this would do little but start.
constexpr Seconds kShortestJob(1);
constexpr Seconds kFirstRest(0.25);
constexpr int kMaxDoublings = 10;
// A short night is still cut into enough turns for the shares to matter.
constexpr double kTurnsPerSearch = 2;

}  // namespace

Result<Shard> ParseShard(std::string_view text) {
  const Words parts = Split(text, '/');
  const auto number = [&](size_t i) -> uint64_t {
    uint64_t value = 0;
    const std::string_view digits = parts[i];
    return std::from_chars(digits.begin(), digits.end(), value).ptr == digits.end() ? value : 0;
  };
  if (parts.size() == 2 && number(0) >= 1 && number(0) <= number(1) && number(1) <= kMaxShards) {
    return Shard{number(0), number(1)};
  }
  return Fail("--shard takes I/N, with I from 1 to N and N at most {}, not '{}'", kMaxShards, text);
}

double Plan::State::share() const { return weight * (1 + 4 * interest); }

bool Plan::State::given_up() const { return successes == 0 && failures_in_a_row >= kAttempts; }

Plan::Plan(const std::vector<SearchConfig>& searches, const PlanOptions& options)
    : options_(options) {
  const uint64_t shards = options.shard.count;
  const auto turns = kTurnsPerSearch * static_cast<double>(searches.size());
  options_.combinations.resize(searches.size(), 1);
  for (const SearchConfig& search : searches) {
    // Round r of search s belongs to shard (s + r) mod N.
    const uint64_t first_round =
        (options.shard.number - 1 + shards - states_.size() % shards) % shards;
    const uint64_t combinations = options_.combinations[states_.size()];
    const Seconds share =
        options.time * options.workers / turns / static_cast<double>(combinations);
    states_.push_back({Hash(search.name), search.weight, first_round, combinations,
                       std::min(options.slice, std::max(share, kShortestJob))});
  }
}

bool Plan::Wanted(const State& state, Seconds now) const {
  if (state.given_up() || Broken()) return false;
  if (state.successes == 0 && state.skips >= state.combinations) return false;
  if (options_.one_round && state.combinations > 1) return state.next_round < state.combinations;
  const bool owed_first =
      state.successes == 0 && std::cmp_equal(state.turns - state.skips, state.failures_in_a_row);
  if (options_.one_round) return owed_first && state.next_round == 0;
  // A very short job might check nothing, and so make the night inconclusive.
  const Seconds least = std::max(kShortestJob / 2, state.slice / 4);
  return owed_first || std::max(now, state.rests_until) + least < options_.time;
}

bool Plan::Finished(Seconds now) const {
  return std::ranges::none_of(states_, [&](const State& state) { return Wanted(state, now); });
}

std::optional<Turn> Plan::Next(Seconds now) {
  State* best = nullptr;
  for (State& state : states_) {
    if (now < state.rests_until || (best != nullptr && state.used >= best->used)) continue;
    if (Wanted(state, now)) best = &state;
  }
  if (best == nullptr) return std::nullopt;
  const Seconds left = std::max(options_.time - now, std::min(kShortestJob, options_.time));
  // Seeds of one search differ as long as its rounds do.
  const Turn turn = {static_cast<size_t>(best - states_.data()), best->next_round,
                     static_cast<uint32_t>(Random(options_.seed, best->key).Next() +
                                           best->next_round * 0x9e3779b1),
                     std::min(best->slice, left)};
  if (!options_.one_round || best->combinations > 1) best->next_round += options_.shard.count;
  ++best->turns;
  best->used += turn.budget.count() / best->share();
  return turn;
}

void Plan::Succeeded(const Turn& turn, Seconds taken, double gain) {
  State& state = states_[turn.search];
  state.used += std::max(taken - turn.budget, Seconds(0)).count() / state.share();
  state.interest = (state.interest + gain) / 2;
  state.failures_in_a_row = 0;
  ++state.successes;
}

void Plan::Skipped(const Turn& turn) { ++states_[turn.search].skips; }

void Plan::Failed(const Turn& turn, Seconds now) {
  State& state = states_[turn.search];
  state.rests_until = now + kFirstRest * (1 << std::min(state.failures_in_a_row++, kMaxDoublings));
}

bool Plan::Broken() const {
  return std::cmp_greater_equal(std::ranges::count_if(states_, &State::given_up) * 10,
                                states_.size() * 9);
}

}  // namespace ctxfuzz
