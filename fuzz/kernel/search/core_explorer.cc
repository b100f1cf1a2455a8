#include "fuzz/kernel/search/core_explorer.h"

#include <algorithm>

#include "fuzz/kernel/triage/tuning.h"

namespace ctxfuzz {
namespace {

constexpr size_t kLongestStart = 60;
// Tracing is some ten times slower than running, so it gets this share of the instructions.
constexpr uint64_t kCoresTracedOneIn = 50;

// The place of the first step of the last round.
size_t LastRoundOf(const Sequence& sequence) {
  size_t place = sequence.steps.size();
  while (place > 0 && sequence.steps[--place].overlaps) {
  }
  return place;
}

}  // namespace

Result<std::unique_ptr<CoreExplorer>> CoreExplorer::Open(const KernelBuild& build,
                                                         const SearchParts& parts, uint64_t seed,
                                                         Listener listener) {
  std::unique_ptr<CoreExplorer> self(new CoreExplorer(build, parts, seed, std::move(listener)));
  self->coverage_.uses_states = parts.states;
  ASSIGN_OR_RETURN(self->runner_,
                   build.Open({.coverage = &self->coverage_, .swap_points = &self->points_}));
  ASSIGN_OR_RETURN(self->mutator_, TuneMutator(build));
  self->generator_.emplace(self->runner_->guest(), *self->mutator_, self->random_);
  ASSIGN_OR_RETURN(
      self->tracer_,
      build.Open({.timeline = &self->timeline_, .describes = false, .observer = &self->trace_}));
  // The tasks' own work is a matter of the workloads, whose race is this one.
  if (const uint32_t pc = self->runner_->guest().exclusive_begin) self->runner_->WatchRacePoint(pc);
  return self;
}

Attempt CoreExplorer::Keep() {
  Attempt attempt = {sequence_, failed_, 0, 0};
  if (failed_ || coverage_.gains().empty()) return attempt;
  const auto kept = std::make_shared<const Sequence>(sequence_);
  bool has_new_code = false;
  for (const Coverage::Gain& gain : coverage_.gains()) {
    const bool is_new = coverage_.IsNew(gain.feature);
    has_new_code |= Coverage::KindOf(gain.feature) == FeatureKind::kEdge && is_new;
    if (gain.length > kLongestStart || !coverage_.Keep(gain)) continue;
    const auto [place, added] = places_.try_emplace(gain.feature, entries_.size());
    if (added) entries_.emplace_back();
    entries_[place->second] = {kept, gain.length};
    attempt.new_features += is_new;
    if (is_new) attempt.useful_length = std::max<size_t>(attempt.useful_length, gain.length);
  }
  if (has_new_code && attempt.new_features != 0) untraced_.push_back(kept);
  return attempt;
}

bool CoreExplorer::Run(const Sequence& start, const Snapshot* from, int rounds, bool overlapping) {
  sequence_ = start;
  points_.clear();
  generator_->Begin(rounds, overlapping);
  failed_ =
      runner_->RunAndExtend(sequence_, parts_.snapshots ? from : nullptr, *generator_).has_value();
  return listener_(Keep());
}

void CoreExplorer::LearnConflicts() {
  if (untraced_.empty() && !entries_.empty() && random_.Percent(2))
    untraced_.push_back(random_.Pick(entries_).sequence);
  while (!untraced_.empty() && tracer_->counts().instructions <=
                                   runner_->counts().instructions / kCoresTracedOneIn + 100'000) {
    trace_.Clear();
    tracer_->Run(*untraced_.back());  // It has passed already.
    untraced_.pop_back();
    for (const uint32_t pc : conflicts_.Learn(trace_)) runner_->WatchRacePoint(pc);
  }
}

// Of a few from `first` on, the one that has been tried least with these calls.
size_t CoreExplorer::ChoosePoint(const std::vector<SwapPoint>& points, size_t first,
                                 uint32_t calls) {
  const auto tries = [&](size_t i) -> uint16_t& {
    return tries_[(points[i].pc + calls + first) * 0x9e3779b1 >> 16 & 0xffff];
  };
  size_t best = first + random_.Below(points.size() - first);
  for (int more = random_.Between(0, 3); more > 0; --more) {
    const size_t other = first + random_.Below(points.size() - first);
    if (tries(other) < tries(best)) best = other;
  }
  tries(best) += tries(best) != UINT16_MAX;
  return best;
}

// Right before or after the point, or somewhere near: a swap, an interrupt, or a swap to a core
// that has just been interrupted.
void CoreExplorer::Disturb(Sequence& sequence, SwapPoint point) {
  if (!parts_.conflicts || random_.Percent(15)) {
    point.after = std::max(static_cast<int>(point.after) + random_.Between(-25, 25), 0);
  } else if (point.after != 0 && random_.Percent(35)) {
    --point.after;
  }
  const int cores = runner_->guest().cores();
  auto other = static_cast<Core>((Index(point.core) + random_.Between(1, cores - 1)) % cores);
  Step& step = sequence.steps[point.place];
  Interrupt* const interrupt = std::ranges::find_if_not(step.interrupts, &Interrupt::operator bool);
  if (interrupt != step.interrupts.end() && random_.Percent(25)) {
    *interrupt = generator_->DrawInterrupt(random_.Percent(50) ? point.core : other);
    const bool here = interrupt->core == point.core;
    interrupt->after = here ? std::min<uint32_t>(point.after, Interrupt::kAtRest) : 0;
    if (here) return;
    other = interrupt->core;
  }
  Swap* const swap = std::ranges::find_if_not(step.swaps, &Swap::operator bool);
  if (swap != step.swaps.end()) *swap = {other, point.core, point.after};
}

// The last run had a round from the step at `round` up to `end`, and `from` is its start.
bool CoreExplorer::Race(size_t round, size_t end, const Snapshot* from) {
  struct Variant {
    Sequence sequence;
    std::vector<SwapPoint> points;
    size_t first = 0;  // Those before come ahead of its last swap.
    int depth = 0;
  };
  const auto last_run = [&](size_t first, int depth) {
    Variant variant = {sequence_, points_, first, depth};
    variant.sequence.steps.resize(end);
    std::erase_if(variant.points, [&](const SwapPoint& point) {
      return point.place < round || point.place >= end;
    });
    return variant;
  };
  const Variant plain = last_run(0, 0);
  if (failed_ || plain.points.empty()) return true;
  uint32_t calls = 0;
  for (size_t i = round; i < end; ++i)
    calls = calls * 97 + Index(plain.sequence.steps[i].action.code);
  Variant latest;
  for (int tries = random_.Between(3, 10); tries > 0; --tries) {
    const bool deeper =
        latest.first < latest.points.size() && latest.depth < 3 && random_.Percent(50);
    const Variant& base = deeper ? latest : plain;
    const size_t chosen = ChoosePoint(base.points, base.first, calls);
    Sequence disturbed = base.sequence;
    Disturb(disturbed, base.points[chosen]);
    if (!Run(disturbed, from, random_.Pick(std::array{0, 1, 2, 4}))) return false;
    latest = last_run(chosen + 1, base.depth + 1);
  }
  return true;
}

bool CoreExplorer::Explore() {
  LearnConflicts();
  Sequence start;
  if (!entries_.empty() && random_.Percent(80)) {
    const Entry& entry = random_.Pick(entries_);
    start = *entry.sequence;
    start.steps.resize(entry.length);
  }
  generator_->ChooseOperations(start);
  if (start.steps.empty() || random_.Percent(40)) {
    if (!Run(start, nullptr, random_.Between(2, 14))) return false;
    if (failed_) return true;
    start = sequence_;
  }
  // The round that has the feature is raced as it is, and then others in its place.
  const size_t round = LastRoundOf(start);
  const Sequence with_round = start;
  start.steps.resize(round);
  const std::shared_ptr<const Snapshot> snapshot = runner_->RunTo(start, round);
  if (snapshot == nullptr) return Try(start);
  if (!Run(with_round, snapshot.get(), 0) || !Race(round, with_round.steps.size(), snapshot.get()))
    return false;
  for (size_t others = 2 + round / 8; others > 0; --others) {
    if (!Run(start, snapshot.get(), 1, true) ||
        !Race(round, sequence_.steps.size(), snapshot.get()))
      return false;
  }
  return true;
}

}  // namespace ctxfuzz
