#include "fuzz/kernel/triage/core_shrink.h"

#include <algorithm>
#include <numeric>

#include "base/random.h"
#include "fuzz/kernel/run/planner.h"

namespace ctxfuzz {
namespace {

// In guest instructions, so that the outcome is the same on every machine.
constexpr uint64_t kCoreShrinkWork = 120'000'000;
constexpr uint64_t kCoreRetimeWork = 30'000'000;
// With fewer tasks or waiters, a kernel's loops are up to this much shorter.
constexpr int kFarthestShift = 48;

// A swap, or an interrupt that does not wait for the kernel's rest.
struct Timed {
  size_t place;
  size_t slot;
  bool is_swap;

  uint32_t Get(const Sequence& sequence) const {
    const Step& step = sequence.steps[place];
    return is_swap ? step.swaps[slot].after : step.interrupts[slot].after;
  }
  void Set(Sequence& sequence, uint32_t after) const {
    Step& step = sequence.steps[place];
    if (is_swap) step.swaps[slot].after = after;
    if (!is_swap) step.interrupts[slot].after = std::min<uint32_t>(after, Interrupt::kAtRest);
  }
};

std::vector<Timed> TimedOf(const Sequence& sequence) {
  std::vector<Timed> timed;
  for (size_t place = 0; const Step& step : sequence.steps) {
    for (size_t i = 0; i < step.swaps.size(); ++i) {
      if (step.swaps[i]) timed.push_back({place, i, true});
      if (step.interrupts[i] && step.interrupts[i].after != Interrupt::kAtRest)
        timed.push_back({place, i, false});
    }
    ++place;
  }
  return timed;
}

// Each alone, nearest first, and then all by the same.
bool Shift(Triage& triage, Sequence& sequence, int farthest, const std::function<bool()>& serves) {
  const std::vector<Timed> timed = TimedOf(sequence);
  if (timed.empty()) return false;
  const auto from = triage.RunTo(sequence, RoundOf(sequence, timed[0].place));
  const Sequence original = sequence;
  const auto shift = [&](std::span<const Timed> moved, int by) {
    sequence = original;
    for (const Timed& one : moved)
      one.Set(sequence, std::max<int64_t>(int64_t{one.Get(original)} + by, 0));
    return triage.FailsFrom(*from, sequence) && serves();
  };
  for (int i = 2; i <= 2 * farthest + 1 && from != nullptr; ++i) {
    const int by = i % 2 == 0 ? -i / 2 : i / 2;
    if (std::ranges::any_of(timed,
                            [&](const Timed& one) {
                              return shift({&one, 1}, by);
                            }) ||
        (timed.size() > 1 && shift(timed, by)))
      return true;
  }
  sequence = original;
  return false;
}

template <typename Item, size_t kSize>
void Remove(std::array<Item, kSize>& items, size_t slot) {
  std::shift_left(items.begin() + slot, items.end(), 1);
  items.back() = {};
}

class CoreShrinker {
 public:
  CoreShrinker(Triage& triage, FailingRun failing)
      : triage_(triage), best_(std::move(failing)), work_limit_(triage.work() + kCoreShrinkWork) {}

  FailingRun Shrink() {
    for (const bool shifts : {false, true}) {
      shifts_ = shifts;
      for (Sequence before; before != best_.sequence && triage_.work() < work_limit_;) {
        before = best_.sequence;
        KeepWhatRan();
        RemoveSteps();
        Simplify();
      }
    }
    return best_;
  }

 private:
  bool Accept(const Sequence& sequence) {
    const std::optional<Failure> failure = triage_.Judge(sequence);
    if (!failure || failure->kind != best_.failure.kind || failure->rule != best_.failure.rule)
      return false;
    best_ = {sequence, *failure};
    return true;
  }

  bool Try(Sequence sequence) {
    return Accept(sequence) ||
           (shifts_ && triage_.work() < work_limit_ &&
            Shift(triage_, sequence, kFarthestShift, [&] { return Accept(sequence); }));
  }

  // Each step becomes the call that it was, on the core that made it.
  void KeepWhatRan() {
    Sequence sequence = best_.sequence;
    callers_.assign(sequence.steps.size(), kNoTask);
    for (const TimelineEvent& event : triage_.Timeline(best_.sequence)) {
      if (!event.place) continue;
      Step& step = sequence.steps[event.place->step];
      if (event.kind == TimelineEvent::Kind::kCall) {
        step.action = ActionOf(triage_.guest(), event.call);
        step.core = event.core;
        callers_[event.place->step] = event.task;
      } else if (event.kind == TimelineEvent::Kind::kInterrupt) {
        step.interrupts[event.place->interrupt].action = ActionOf(triage_.guest(), event.call);
      }
    }
    Accept(sequence);
  }

  // With a step gone, the same tasks may be on other cores. Renumbers those of the first round in
  // which that is so, and returns whether there is one.
  bool FollowTasks(Sequence& sequence, const std::vector<TaskId>& callers, size_t& done) {
    std::array<TaskId, kMaxCores> running;
    running.fill(kNoTask);
    for (const TimelineEvent& event : triage_.Timeline(sequence)) {
      using enum TimelineEvent::Kind;
      if (event.kind == kReturn) std::ranges::replace(running, event.task, kNoTask);
      if (event.kind == kReturn || event.kind == kIdle) running[Index(event.core)] = event.task;
      if (event.kind != kCall || !event.place) continue;
      const size_t first = event.place->step;
      if (first < done || sequence.steps[first].overlaps) continue;
      for (done = first + 1; done < sequence.steps.size() && sequence.steps[done].overlaps;) ++done;
      std::array<Core, kMaxCores> moved = {Core{0}, Core{1}, Core{2}, Core{3}};
      for (size_t i = done; i-- > first;) {
        const auto now = std::ranges::find(running, callers[i]) - running.begin();
        if (callers[i] == kNoTask || now == kMaxCores) continue;
        std::swap(moved[Index(sequence.steps[i].core)],
                  *std::ranges::find(moved, static_cast<Core>(now)));
      }
      if (std::ranges::is_sorted(moved)) continue;
      for (Step& step : std::span(sequence.steps).subspan(first, done - first)) {
        step.core = moved[Index(step.core)];
        for (Swap& swap : step.swaps) {
          if (swap) swap = {moved[Index(swap.core)], moved[Index(swap.from)], swap.after};
        }
      }
      return true;
    }
    return false;
  }

  bool TryWithout(size_t first, size_t count) {
    Sequence sequence = best_.sequence;
    std::vector<Step>& steps = sequence.steps;
    if (first + count < steps.size() && RoundOf(sequence, first + count) >= first)
      steps[first + count].overlaps = false;
    steps.erase(steps.begin() + first, steps.begin() + first + count);
    std::vector<TaskId> callers = callers_;
    callers.erase(callers.begin() + first, callers.begin() + first + count);
    if (!Accept(sequence)) {
      for (size_t done = first; FollowTasks(sequence, callers, done);) {
      }
      if (!Try(sequence)) return false;
    }
    callers_ = callers;
    return true;
  }

  void RemoveSteps() {
    for (size_t count = shifts_ ? 2 : std::bit_ceil(best_.sequence.steps.size()); count > 0;
         count /= 2) {
      for (size_t end = best_.sequence.steps.size(); end >= count && triage_.work() < work_limit_;)
        end -= TryWithout(end - count, count) || count > 2 ? count : 1;
    }
  }

  void Edit(size_t place, const std::function<void(Step&)>& edit) {
    Sequence sequence = best_.sequence;
    edit(sequence.steps[place]);
    if (sequence != best_.sequence) Try(sequence);
  }

  void Simplify() {
    for (size_t place = best_.sequence.steps.size(); place-- > 0;) {
      for (size_t slot = Step().swaps.size(); slot-- > 0;) {
        Edit(place, [&](Step& step) { Remove(step.swaps, slot); });
        Edit(place, [&](Step& step) { Remove(step.interrupts, slot); });
        Edit(place, [&](Step& step) {
          if (step.interrupts[slot]) step.interrupts[slot].after = Interrupt::kAtRest;
        });
        Edit(place, [&](Step& step) { step.interrupts[slot].uses_fpu = false; });
      }
      Edit(place, [](Step& step) { step.overlaps = false; });
      Edit(place, [](Step& step) {
        if (!step.is_loop())
          step = {step.action, step.interrupts, step.swaps, step.core, step.overlaps};
      });
    }
  }

  Triage& triage_;
  FailingRun best_;
  uint64_t work_limit_;
  bool shifts_ = false;
  std::vector<TaskId> callers_;  // Of each step of the best.
};

}  // namespace

size_t RoundOf(const Sequence& sequence, size_t place) {
  while (place > 0 && sequence.steps[place].overlaps) --place;
  return place;
}

FailingRun ShrinkAmongCores(Triage& triage, FailingRun failing) {
  return CoreShrinker(triage, std::move(failing)).Shrink();
}

std::optional<FailingRun> RetimeAmongCores(Triage& triage, const Sequence& sequence) {
  const std::vector<Timed> timed = TimedOf(sequence);
  if (timed.empty()) return std::nullopt;
  const uint64_t limit = triage.work() + kCoreRetimeWork;
  Sequence candidate = sequence;
  std::optional<Failure> failure;
  const auto fails = [&] { return (failure = triage.Judge(candidate)).has_value(); };
  if (Shift(triage, candidate, timed.size() == 1 ? 2000 : 200, fails))
    return FailingRun{candidate, *failure};
  const auto from = triage.RunTo(sequence, RoundOf(sequence, timed[0].place));
  for (Random random(1); from != nullptr && timed.size() > 1 && triage.work() < limit;) {
    // Code is slower or faster by about the same factor all through.
    const int percent = random.Pick(std::array{30, 45, 70, 100, 100, 140, 220, 330});
    for (const Timed& one : timed)
      one.Set(candidate,
              random.Below(10) + one.Get(sequence) * percent * random.Between(70, 130) / 10000);
    if (triage.FailsFrom(*from, candidate) && fails()) return FailingRun{candidate, *failure};
  }
  return std::nullopt;
}

}  // namespace ctxfuzz
