#include "fuzz/kernel/search/explorer.h"

#include <algorithm>

#include "fuzz/kernel/triage/tuning.h"
#include "guest/harness/mailbox.h"

namespace ctxfuzz {
namespace {

// Going back to a moment costs all the steps before it, with their loops unrolled.
constexpr uint32_t kMostStepsKept = 400;
constexpr size_t kLongestKept = 160;
// Tracing is some ten times slower than running, so it gets this share of the instructions.
constexpr uint64_t kTracedOneIn = 30;

// So that one tick ends them.
void ShortenWaits(Sequence& sequence, Random& random) {
  for (Step& step : sequence.steps) {
    for (int i = 0; i < kMaxParameters && !step.is_loop(); ++i) {
      const Parameter parameter = OperationOf(step.action.code).parameters[i];
      int16_t& ticks = step.action.arguments[i].value;
      if ((parameter == Parameter::kTimeout || parameter == Parameter::kDelay) && ticks != 0 &&
          random.Percent(70))
        ticks = 1;
    }
  }
}

}  // namespace

Result<std::unique_ptr<Explorer>> Explorer::Open(const KernelBuild& build, const SearchParts& parts,
                                                 uint64_t seed, Listener listener) {
  std::unique_ptr<Explorer> self(new Explorer(build, parts, seed, std::move(listener)));
  self->coverage_.uses_states = parts.states;
  ASSIGN_OR_RETURN(self->runner_, build.Open({.coverage = &self->coverage_}));
  ASSIGN_OR_RETURN(self->mutator_, TuneMutator(build));
  const Guest& guest = self->runner_->guest();
  self->conflicts_.emplace(guest.mailboxes, guest.mailboxes + kMaxTasks * sizeof(cf_mailbox));
  self->generator_.emplace(guest, build.traits.preemptive, *self->mutator_, *self->conflicts_,
                           self->parts_, self->random_);
  if (build.traits.preemptive && parts.conflicts) {
    KernelBuild unwatched = build;
    unwatched.traits.monitors = nullptr;
    ASSIGN_OR_RETURN(self->tracer_, unwatched.Open({.timeline = &self->timeline_,
                                                    .describes = false,
                                                    .observer = &self->trace_}));
  }
  return self;
}

bool Explorer::Try(const Sequence& sequence) {
  return Judge(sequence, runner_->Run(sequence).has_value());
}

bool Explorer::Judge(const Sequence& sequence, bool failed) {
  Attempt attempt = {sequence, failed, 0, 0};
  if (failed || coverage_.gains().empty() || runner_->steps_taken() > kMostStepsKept)
    return listener_(attempt);
  const auto kept = std::make_shared<const Sequence>(sequence);
  bool has_new_code = false;
  for (const Coverage::Gain& gain : coverage_.gains()) {
    const bool is_new = coverage_.IsNew(gain.feature);
    has_new_code = has_new_code || (is_new && coverage_.IsNewEdge(gain.feature));
    if (gain.length > kLongestKept || !coverage_.Keep(gain)) continue;
    Entry& entry = entries_[gain.feature];
    entry.sequence = kept;
    entry.length = gain.length;
    if (!is_new) continue;
    features_[static_cast<int>(Coverage::KindOf(gain.feature))].push_back(gain.feature);
    ++attempt.new_features;
    attempt.useful_length = std::max<size_t>(attempt.useful_length, gain.length);
  }
  if (has_new_code && tracer_ != nullptr) untraced_.push_back(kept);
  return listener_(attempt);
}

void Explorer::LearnConflicts(const Sequence& sequence) {
  trace_.Clear();
  tracer_->Run(sequence);  // It has passed already.
  for (const uint32_t pc : conflicts_->Learn(trace_, timeline_)) runner_->WatchRacePoint(pc);
}

// The sequence that ends with the step that has a rare feature.
Sequence Explorer::PickRare() {
  using enum FeatureKind;
  const std::vector<Coverage::Feature>* features = &features_[static_cast<int>(
      random_.Pick(std::array{kEdge, kEdge, kState, kState, kState, kRace}))];
  if (features->empty()) features = &features_[static_cast<int>(kEdge)];
  Entry* best = nullptr;
  uint32_t best_score = UINT32_MAX;
  for (int draws = random_.Pick(std::array{1, 3, 8}); draws > 0; --draws) {
    const Coverage::Feature feature = random_.Pick(*features);
    Entry& entry = entries_[feature];
    const uint32_t score = coverage_.hits(feature) + 16 * entry.picks;
    if (score < best_score) best = &entry, best_score = score;
  }
  best->picks += best->picks != UINT16_MAX;
  const std::vector<Step>& steps = best->sequence->steps;
  return {{steps.begin(), steps.begin() + best->length}, best->sequence->clock};
}

// Runs to the end of `start`. Now and then that is moved to just short of the tick's wrap.
std::shared_ptr<const Snapshot> Explorer::Reach(Sequence& start) {
  std::shared_ptr<const Snapshot> snapshot = runner_->RunTo(start, start.steps.size());
  if (snapshot == nullptr || !runner_->guest().tick_counter || !build_.traits.preemptive ||
      !random_.Percent(15))
    return snapshot;
  const uint32_t ticks = runner_->ticks_taken() + random_.Below(4);
  if (ticks > UINT8_MAX) return snapshot;
  start.clock = {static_cast<uint8_t>(ticks), random_.Percent(25)};
  return runner_->RunTo(start, start.steps.size());
}

bool Explorer::Continue(const Sequence& start, const Snapshot* from,
                        const Continuation& continuation) {
  sequence_ = start;
  generator_->Begin(continuation);
  const bool failed =
      runner_->RunAndExtend(sequence_, parts_.snapshots ? from : nullptr, *generator_).has_value();
  return Judge(sequence_, failed);
}

bool Explorer::StartAfresh() {
  const bool preemptive = build_.traits.preemptive;
  Sequence start;
  if (preemptive && random_.Percent(20))
    start.clock = {static_cast<uint8_t>(random_.Below(16)), random_.Percent(50)};
  return Continue(start, nullptr,
                  {.creates = random_.Between(1, preemptive ? 7 : 31),
                   .steps = random_.Between(4, 64),
                   .ending = true});
}

bool Explorer::GoOnFrom(Sequence start) {
  const uint32_t choice =
      start.steps.empty() || start.steps.back().is_loop() ? 100 : random_.Below(100);
  // Another step than the one that was taken may make more of that state.
  if (choice < 30) start.steps.pop_back();
  // What is rare once is rarer twice.
  if (choice >= 30 && choice < 50 && build_.traits.preemptive) {
    const uint32_t most = random_.Below(12) == 0 ? 300 : 3;
    start.steps.push_back(
        Loop(random_.Between(1, std::min<int>(5, start.steps.size())), 1 + random_.Below(most)));
    if (most > 3) return Continue(start, nullptr, {.ending = true});
  }
  const std::shared_ptr<const Snapshot> snapshot = Reach(start);
  if (snapshot == nullptr) return Try(start);
  // A cooperative port's steps are cheap, and its snapshots dear.
  const int longest = build_.traits.preemptive ? 16 : 48;
  for (size_t tries = 4 + start.steps.size() / 8; tries > 0; --tries) {
    if (!Continue(start, snapshot.get(),
                  {.steps = random_.Between(1, longest), .ending = random_.Percent(60)}))
      return false;
  }
  return true;
}

// Takes the last step again and again, each time with an interrupt at another of its race points.
bool Explorer::Race(Sequence start) {
  if (start.steps.empty() || start.steps.back().is_loop()) return GoOnFrom(start);
  Step step = start.steps.back();
  start.steps.pop_back();
  // The new interrupt comes after those that are kept, so it can land in their handlers.
  const auto last = std::stable_partition(step.interrupts.begin(), step.interrupts.end(),
                                          std::mem_fn(&Interrupt::operator bool));
  const int had = std::min<int>(2, static_cast<int>(last - step.interrupts.begin()));
  std::fill(step.interrupts.begin() + (random_.Percent(65) ? had : random_.Between(0, had)),
            step.interrupts.end(), Interrupt{});
  for (Interrupt& interrupt : step.interrupts) {
    if (interrupt.line == Line::kHigh) interrupt.line = Line::kLow;
  }
  if (parts_.rivals && random_.Percent(35)) ShortenWaits(start, random_);
  if (parts_.rivals && random_.Percent(40)) {
    if (!Continue(start, nullptr, {.rival = true})) return false;
    start = sequence_;
  }
  const std::shared_ptr<const Snapshot> snapshot = Reach(start);
  if (snapshot == nullptr) return Try(start);
  if (!Continue(start, snapshot.get(), {.raced = step, .race_point = -1})) return false;
  const std::vector<uint32_t> points = generator_->race_points();
  for (size_t tries = std::min<size_t>(2 * points.size(), 12); tries > 0; --tries) {
    uint32_t point = random_.Below(points.size());
    const uint32_t other = random_.Below(points.size());
    if (generator_->TimesAimedAt(points[other]) < generator_->TimesAimedAt(points[point]))
      point = other;
    const Continuation continuation = {.raced = step,
                                       .race_point = static_cast<int>(point),
                                       .steps = random_.Pick(std::array{0, 1, 2, 3}),
                                       .ending = true};
    if (!Continue(start, snapshot.get(), continuation)) return false;
  }
  return true;
}

bool Explorer::Explore() {
  // The latest first, since it covers the most.
  while (!untraced_.empty() &&
         tracer_->counts().instructions <= runner_->counts().instructions / kTracedOneIn + 20'000) {
    LearnConflicts(*untraced_.back());
    untraced_.pop_back();
  }
  const uint32_t choice = random_.Below(100);
  if (choice < 25 || features_[static_cast<int>(FeatureKind::kEdge)].empty()) return StartAfresh();
  Sequence rare = PickRare();
  if (choice < (build_.traits.preemptive ? 45 : 85)) {
    mutator_->Mutate(rare, random_);
    return Try(rare);
  }
  return choice < 72 && tracer_ != nullptr ? Race(std::move(rare)) : GoOnFrom(std::move(rare));
}

}  // namespace ctxfuzz
