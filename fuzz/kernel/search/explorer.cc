#include "fuzz/kernel/search/explorer.h"

#include <algorithm>

#include "fuzz/kernel/search/rivals.h"
#include "fuzz/kernel/triage/tuning.h"

namespace ctxfuzz {
namespace {

// Going back to a moment costs all the steps before it, with their loops unrolled.
constexpr uint32_t kMostStepsKept = 128;
constexpr size_t kShortEnough = 7;
// Tracing is some ten times slower than running, so it gets this share of the instructions.
constexpr uint64_t kTracedOneIn = 30;
constexpr uint64_t kRoundsBetweenTraces = 40;
// Of the rounds, in percent.
constexpr int kCoreShare = 60;

// A long loop takes a counter of one byte past its sign or its wrap.
void RepeatEnd(Sequence& sequence, bool is_long, Random& random) {
  std::vector<Step>& steps = sequence.steps;
  if (steps.empty() || steps.back().is_loop()) return;
  const int length = std::min<int>(
      is_long ? random.Pick(std::array{1, 1, 2}) : random.Between(1, 5), steps.size());
  steps.push_back(Loop(length, is_long ? random.Pick(std::array{130, 260}) + random.Between(0, 40)
                                       : random.Between(1, 3)));
}

}  // namespace

Result<std::unique_ptr<Explorer>> Explorer::Open(const KernelBuild& build, const SearchParts& parts,
                                                 uint64_t seed, Listener listener) {
  std::unique_ptr<Explorer> self(new Explorer(build, parts, seed, std::move(listener)));
  self->coverage_.uses_states = parts.states;
  ASSIGN_OR_RETURN(self->runner_, build.Open({.coverage = &self->coverage_}));
  ASSIGN_OR_RETURN(self->mutator_, TuneMutator(build));
  const Guest& guest = self->runner_->guest();
  self->conflicts_.emplace(guest, *build.image);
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

void Explorer::FocusOn(const std::vector<uint32_t>& instructions, bool mostly_races) {
  for (const uint32_t pc : instructions) runner_->WatchRacePoint(pc);
  archive_.FocusOn(instructions);
  mostly_races_ = mostly_races;
}

bool Explorer::Try(const Sequence& sequence) {
  return Judge(sequence, runner_->Run(sequence).has_value());
}

bool Explorer::Judge(const Sequence& sequence, bool failed) {
  if (failed || runner_->steps_taken() > kMostStepsKept ||
      (coverage_.gains().empty() && !random_.Percent(5)))
    return listener_({sequence, failed, 0, 0});
  const auto kept = std::make_shared<const Sequence>(sequence);
  const Archive::News news = archive_.Add(kept);
  if (news.has_new_code && tracer_ != nullptr) untraced_.push_back(kept);
  return listener_({sequence, false, news.features, news.length});
}

bool Explorer::LearnConflicts(const Sequence& sequence) {
  trace_.Clear();
  tracer_->Run(sequence);  // It has passed already.
  const std::vector<uint32_t> added = conflicts_->Learn(trace_, timeline_);
  for (const uint32_t pc : added) runner_->WatchRacePoint(pc);
  if (added.empty()) return true;
  // Once more, to learn which steps pass them.
  const bool failed = runner_->Run(sequence).has_value();
  const Archive::News news =
      failed ? Archive::News() : archive_.Add(std::make_shared<const Sequence>(sequence));
  return listener_({sequence, failed, news.features, news.length});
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
  generator_->Begin(start, continuation);
  const bool failed =
      runner_->RunAndExtend(sequence_, parts_.snapshots ? from : nullptr, *generator_).has_value();
  return Judge(sequence_, failed);
}

bool Explorer::StartAfresh() {
  const bool preemptive = build_.traits.preemptive;
  Sequence start;
  if (preemptive && random_.Percent(20))
    start.clock = {static_cast<uint8_t>(random_.Below(16)), random_.Percent(50)};
  if (preemptive && random_.Percent(15)) {
    if (!Continue(
            start, nullptr,
            {.creates = random_.Between(1, 3), .steps = random_.Between(1, 3), .repeatable = true}))
      return false;
    start = sequence_;
    RepeatEnd(start, true, random_);
    return GoOnFrom(start);
  }
  return Continue(start, nullptr,
                  {.creates = random_.Between(1, preemptive ? 7 : 31),
                   .steps = random_.Between(4, preemptive ? 40 : 64),
                   .ending = true});
}

// Tries to drop a few stretches ahead of the last step. Each task and object that has no part in it
// makes every later choice less likely to hit.
bool Explorer::Shorten(Sequence& sequence,
                       const std::function<bool(const Sequence&)>& still_serves) {
  for (int misses = 0; misses < 3 && sequence.steps.size() > kShortEnough;) {
    Sequence shorter = sequence;
    const uint32_t ahead = shorter.steps.size() - 1;
    const uint32_t count = 1 + random_.Below(1 + ahead / (2 + misses));
    const auto first = shorter.steps.begin() + random_.Below(ahead - count + 1);
    shorter.steps.erase(first, first + count);
    if (!Try(shorter)) return false;
    if (still_serves(shorter)) {
      sequence = std::move(shorter);
    } else {
      ++misses;
    }
  }
  return true;
}

// Another step than the one that was taken may make more of that state, and what is rare once is
// rarer twice.
bool Explorer::GoOnNear(Archive::Rare rare) {
  Sequence& start = rare.sequence;
  const auto has_feature = [&](const Sequence& shorter) {
    return std::ranges::any_of(coverage_.gains(), [&](const Coverage::Gain& gain) {
      return gain.feature == rare.feature && gain.length == shorter.steps.size();
    });
  };
  if (random_.Percent(40) && !Shorten(start, has_feature)) return false;
  const uint32_t choice = random_.Below(100);
  if (choice < 30 && !start.steps.empty() && !start.steps.back().is_loop()) start.steps.pop_back();
  if (choice >= 80 && build_.traits.preemptive) RepeatEnd(start, choice == 99, random_);
  return GoOnFrom(std::move(start));
}

bool Explorer::GoOnFrom(Sequence start) {
  const std::shared_ptr<const Snapshot> snapshot = Reach(start);
  if (snapshot == nullptr) return Try(start);
  // A cooperative port's steps are cheap, and its snapshots dear.
  const int longest = build_.traits.preemptive ? random_.Pick(std::array{3, 6, 14}) : 48;
  for (size_t tries = 4 + runner_->steps_taken() / 8; tries > 0; --tries) {
    if (!Continue(start, snapshot.get(),
                  {.steps = random_.Between(1, longest), .ending = random_.Percent(40)}))
      return false;
  }
  return true;
}

// Takes the last step again and again, each time with another interrupt at the race point.
bool Explorer::Race(Archive::Race race) {
  Sequence& start = race.sequence;
  const size_t length = start.steps.size();
  const auto passes_point = [&](const Sequence& shorter) {
    return std::ranges::any_of(coverage_.passes(), [&](const Coverage::Pass& pass) {
      return pass.pc == race.pc && pass.state == race.state && pass.length == shorter.steps.size();
    });
  };
  if (!Shorten(start, passes_point)) return false;
  if (start.steps.size() < length) archive_.AddShorter(race);
  Step step = start.steps.back();
  start.steps.pop_back();
  // So that the new interrupt can land in their handlers.
  for (Interrupt& interrupt : step.interrupts) {
    if (interrupt.line == Line::kHigh) interrupt.line = Line::kLow;
  }
  if (parts_.rivals && random_.Percent(40)) ShortenWaits(start, random_);
  if (parts_.rivals && random_.Percent(60)) FreeMostUrgentLevel(start, runner_->guest());
  const std::shared_ptr<const Snapshot> snapshot = Reach(start);
  if (snapshot == nullptr) return Try(start);
  for (size_t tries = 3 + start.steps.size() / 4; tries > 0; --tries) {
    const Continuation continuation = {
        .rival = parts_.rivals && random_.Percent(race.is_first ? 70 : 35),
        .raced = step,
        .race_point = race.pc,
        .steps = random_.Pick(std::array{0, 0, 1, 2}),
        .ending = true};
    if (!Continue(start, snapshot.get(), continuation)) return false;
    if (!continuation.rival && !generator_->met_race_point()) break;
  }
  return true;
}

bool Explorer::Explore() {
  // New code may hide behind an old edge, and old code meet new data.
  if (untraced_.empty() && tracer_ != nullptr && ++rounds_ % kRoundsBetweenTraces == 0) {
    if (std::optional<Archive::Rare> rare = archive_.PickRare(random_.Percent(kCoreShare)))
      untraced_.push_back(std::make_shared<const Sequence>(std::move(rare->sequence)));
  }
  // The latest first, since it covers the most.
  while (!untraced_.empty() &&
         tracer_->counts().instructions <= runner_->counts().instructions / kTracedOneIn + 20'000) {
    const std::shared_ptr<const Sequence> sequence = std::move(untraced_.back());
    untraced_.pop_back();
    if (!LearnConflicts(*sequence)) return false;
  }
  const bool preemptive = build_.traits.preemptive;
  const bool core = random_.Percent(kCoreShare);
  const uint32_t choice = random_.Below(100);
  if (choice >= 55 || (mostly_races_ && random_.Percent(60))) {
    std::span<const uint32_t> preferred;
    if (parts_.rivals && choice >= 75) preferred = generator_->preemptible();
    if (std::optional<Archive::Race> race = archive_.PickRace(core, preferred))
      return Race(std::move(*race));
  }
  std::optional<Archive::Rare> rare =
      choice < (preemptive ? 10 : 25) ? std::nullopt : archive_.PickRare(core);
  if (!rare) return StartAfresh();
  if (choice >= (preemptive ? 22 : 85)) return GoOnNear(std::move(*rare));
  mutator_->Mutate(rare->sequence, random_);
  return Try(rare->sequence);
}

}  // namespace ctxfuzz
